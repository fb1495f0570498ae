{{- if hasKey .Values.config "remedies" }}
{{- fail "Move config.remedies to the top-level remedies, which also decides the bot's rights." }}
{{- end }}
{{- $_ := required "Set config.channel to the ID or name of the channel for cards." .Values.config.channel }}
{{- $config := deepCopy .Values.config }}
{{- $_ = set $config "remedies" (pick .Values.remedies "enabled" "disabled" "hourlyCap") }}
{{- if not $config.clusters }}
{{- $_ = set $config "clusters" (list (dict "name" .Values.clusterName)) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "unstick.metadata" (list . "") | nindent 2 }}
data:
  unstick.yaml: | {{- toYaml $config | nindent 4 }}
{{- with .Values.playbooks }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "unstick.metadata" (list $ "-playbooks") | nindent 2 }}
data:
  {{- range $file, $playbook := . }}
  {{ $file }}: {{ ternary $playbook (toYaml $playbook) (kindIs "string" $playbook) | toJson }}
  {{- end }}
{{- end }}
