{{/* Takes the root and a user ID. OpenShift assigns the IDs itself, and refuses others. */}}
{{- define "unstick.podSecurity" -}}
runAsNonRoot: true
seccompProfile: { type: RuntimeDefault }
{{- if not ((first .).Capabilities.APIVersions.Has "security.openshift.io/v1") }}
runAsUser: {{ last . }}
runAsGroup: {{ last . }}
fsGroup: {{ last . }}
{{- end }}
{{- end }}

{{- define "unstick.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}
