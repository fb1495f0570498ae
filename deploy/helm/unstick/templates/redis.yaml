{{- if not .Values.redis.existingSecret }}
{{- $redis := .Values.redis.bundled }}
{{- $name := printf "%s-redis" (include "unstick.name" .) }}
{{- $labels := dict "app.kubernetes.io/name" "unstick-redis" "app.kubernetes.io/instance" .Release.Name | toJson }}
{{- if not $redis.passwordSecret }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata: {{- include "unstick.metadata" (list . "-redis") | nindent 2 }}
data:
  REDIS_PASSWORD: {{ dig "data" "REDIS_PASSWORD" (randAlphaNum 32 | b64enc) $stored }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "unstick.metadata" (list . "-redis") | nindent 2 }}
spec:
  selector: {{ $labels }}
  ports:
    - { name: redis, port: 6379 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "unstick.metadata" (list . "-redis") | nindent 2 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector: { matchLabels: {{ $labels }} }
  template:
    metadata: { labels: {{ $labels }} }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- include "unstick.podSecurity" (list . 999) | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick .Values "nodeSelector" "tolerations" "priorityClassName" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: redis
          image: {{ quote $redis.image }}
          # A Secret often ends in a newline, which the bot drops too.
          command:
            - sh
            - -c
            - exec redis-server "$@" --requirepass "`printf %s "$REDIS_PASSWORD" | tr -d '\r\n'`"
            - redis-server
          args: [--dir, /data, --save, '', --appendonly, 'yes', --maxmemory-policy, noeviction]
          env:
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: {{ include "unstick.redisSecret" . | quote }}, key: REDIS_PASSWORD } }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe: { tcpSocket: { port: redis }, periodSeconds: 2 }
          securityContext: {{- include "unstick.containerSecurity" . | nindent 12 }}
          resources: {{ toJson $redis.resources }}
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $redis.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: { requests: { storage: {{ quote $redis.size }} } }
{{- if $redis.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "unstick.metadata" (list . "-redis") | nindent 2 }}
spec:
  podSelector: { matchLabels: {{ $labels }} }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 6379 }]
      from:
        - podSelector:
            matchLabels: {{- include "unstick.selector" . | nindent 14 }}
{{- end }}
{{- end }}
