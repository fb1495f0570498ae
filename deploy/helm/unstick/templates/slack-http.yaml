{{- $ingress := .Values.slack.ingress }}
{{- if eq .Values.slack.mode "http" }}
apiVersion: v1
kind: Service
metadata: {{- include "unstick.metadata" (list . "") | nindent 2 }}
spec:
  selector: {{- include "unstick.selector" . | nindent 4 }}
    app.kubernetes.io/component: bot
  ports:
    - { name: slack, port: 80, targetPort: http }
{{- if $ingress.enabled }}
{{- $host := required "Set slack.ingress.host to the name that Slack is to call." $ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "unstick.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /slack/events
            pathType: Exact
            backend: { service: { name: {{ include "unstick.name" . }}, port: { name: slack } } }
{{- end }}
{{- else if $ingress.enabled }}
{{- fail "slack.ingress is for slack.mode=http. Socket Mode needs none." }}
{{- end }}
