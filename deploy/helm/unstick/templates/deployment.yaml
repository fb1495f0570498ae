{{- $name := include "unstick.name" . }}
{{- $writer := include "unstick.writer" . }}
{{- $image := required "Set image.repository. No image is published: build the Dockerfile and push it to your own registry." .Values.image.repository }}
{{- if regexMatch ":[^/]*$" $image }}
{{- fail "image.repository has a tag or a digest. Move that to image.tag, as 1.2.3 or 1.2.3@sha256:…." }}
{{- end }}
{{- /* A tag of digits alone is read as a float, which only JSON prints in full. */}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion | toJson | trimAll "\"" }}
{{- $slack := required "Set slack.existingSecret to a Secret that holds the Slack tokens." .Values.slack.existingSecret }}
{{- $isHttp := eq .Values.slack.mode "http" }}
{{- if and .Values.remedies.kubeconfigSecret (not .Values.remedies.split) }}
{{- fail "remedies.kubeconfigSecret is for the pods of remedies.split. Set that too." }}
{{- end }}

{{- range $suffix := uniq (list "" $writer) }}
{{- $isBot := empty $suffix }}
{{- $component := ternary "bot" "remedies" $isBot }}
{{- with $.Values }}
{{- $kubeconfig := ternary "" .remedies.kubeconfigSecret $isBot | default .kubeconfigSecret }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "unstick.metadata" (list $ $suffix) | nindent 2 }}
spec:
  replicas: {{ ternary .replicas .remedies.replicas $isBot }}
  selector:
    matchLabels: {{- include "unstick.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels: {{- include "unstick.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
        {{- with .podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/config.yaml") $ | sha256sum | quote }}
        {{- with .podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}{{ $suffix }}
      enableServiceLinks: false
      securityContext: {{- include "unstick.podSecurity" (list $ 1000) | nindent 8 }}
      {{- with .image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick . "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      # The bot is needed most when a node dies.
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "unstick.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $component }}
      containers:
        - name: unstick
          image: {{ printf "%s:%s" $image $tag | quote }}
          imagePullPolicy: {{ .image.pullPolicy }}
          args:
            - serve
            - --config=/etc/unstick/config/unstick.yaml
            {{- if .playbooks }}
            - --playbooks=/etc/unstick/playbooks
            {{- end }}
            {{- if $writer }}
            - --roles={{ ternary "slack,checks" "remedies" $isBot }}
            {{- end }}
          env:
            - { name: UNSTICK_LISTEN, value: '0.0.0.0:9464' }
            - { name: UNSTICK_LOG_LEVEL, value: {{ .logLevel }} }
            {{- if $isBot }}
            {{- range list "SLACK_BOT_TOKEN" (ternary "SLACK_SIGNING_SECRET" "SLACK_APP_TOKEN" $isHttp) }}
            - name: {{ . }}
              valueFrom: { secretKeyRef: { name: {{ quote $slack }}, key: {{ . }} } }
            {{- end }}
            {{- end }}
            {{- with .redis.existingSecret }}
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: {{ quote . }}, key: REDIS_URL } }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: {{ quote . }}, key: REDIS_PASSWORD, optional: true } }
            {{- else }}
            - { name: REDIS_URL, value: 'redis://{{ $name }}-redis:6379' }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: {{ include "unstick.redisSecret" $ | quote }}, key: REDIS_PASSWORD } }
            {{- end }}
            {{- with .extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - { name: http, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          {{- if and $isBot $isHttp }}
          # Slack never repeats a click, so the pod answers until the ingress has heard of its end.
          lifecycle: { preStop: { exec: { command: [sleep, '5'] } } }
          {{- end }}
          securityContext: {{- include "unstick.containerSecurity" $ | nindent 12 }}
          resources: {{ toJson .resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/unstick/config, readOnly: true }
            {{- if .playbooks }}
            - { name: playbooks, mountPath: /etc/unstick/playbooks, readOnly: true }
            {{- end }}
            {{- if $kubeconfig }}
            - { name: kube, mountPath: /etc/unstick/kube, readOnly: true }
            {{- end }}
            {{- with .extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        {{- if .playbooks }}
        - { name: playbooks, configMap: { name: {{ $name }}-playbooks } }
        {{- end }}
        {{- with $kubeconfig }}
        - { name: kube, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- with .extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
{{- end }}

{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "unstick.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  # Pods that are unready because Redis is away must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "unstick.selector" . | nindent 6 }}
      app.kubernetes.io/component: bot
{{- end }}
