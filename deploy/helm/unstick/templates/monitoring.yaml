{{- $monitoring := .Values.monitoring }}
apiVersion: v1
kind: Service
metadata: {{- include "unstick.metadata" (list . "-metrics") | nindent 2 }}
spec:
  clusterIP: None
  # An unready pod's metrics say why it is unready.
  publishNotReadyAddresses: true
  selector: {{- include "unstick.selector" . | nindent 4 }}
  ports:
    - { name: metrics, port: 9464, targetPort: http }
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "unstick.metadata" (list . "") | nindent 2 }}
  {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "unstick.selector" . | nindent 6 }}
  endpoints:
    # The bot's `cluster` label names the cluster that is checked, not the one that is scraped.
    - { port: metrics, path: /metrics, honorLabels: true }
{{- end }}
{{- if $monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "unstick.metadata" (list . "") | nindent 2 }}
  {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
