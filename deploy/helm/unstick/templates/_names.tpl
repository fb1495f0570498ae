{{/* Short enough for every suffix, and for the label that a StatefulSet derives from its name. */}}
{{- define "unstick.name" -}}
{{ ternary .Release.Name (printf "%s-unstick" .Release.Name) (contains "unstick" .Release.Name) | trunc 44 | trimSuffix "-" }}
{{- end }}

{{/* For what lies outside the release's namespace, where two releases could have one name. */}}
{{- define "unstick.globalName" -}}
{{ include "unstick.name" . }}-{{ .Release.Namespace }}
{{- end }}

{{- define "unstick.selector" -}}
app.kubernetes.io/name: unstick
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "unstick.labels" -}}
{{ include "unstick.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root, and a suffix for the name. */}}
{{- define "unstick.metadata" -}}
{{- $root := first . -}}
name: {{ include "unstick.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "unstick.labels" $root | nindent 2 }}
{{- end }}

{{/* The suffix of the remedy workers' name, and nothing when the bot runs remedies itself. */}}
{{- define "unstick.writer" -}}
{{ if and .Values.remedies.enabled .Values.remedies.split }}-remedies{{ end }}
{{- end }}

{{- define "unstick.redisSecret" -}}
{{ .Values.redis.bundled.passwordSecret | default (printf "%s-redis" (include "unstick.name" .)) }}
{{- end }}
