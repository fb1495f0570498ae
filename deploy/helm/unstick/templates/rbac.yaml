{{- $known := .Files.Get "rules.yaml" | fromYaml }}
{{- $name := include "unstick.name" . }}
{{- $writer := include "unstick.writer" . }}
{{- $remedies := .Values.remedies }}
{{- range $remedies.disabled }}
{{- if not (or (hasKey $known.remedies .) (contains . (toJson $.Values.playbooks))) }}
{{- fail (printf "remedies.disabled names %q, which is no remedy. Choose from: %s." . (keys $known.remedies | sortAlpha | join ", ")) }}
{{- end }}
{{- end }}

{{- define "unstick.rulesNamed" }}
{{- range .names }}
{{- $parts := splitList "." . }}
- apiGroups: [{{ rest $parts | join "." | quote }}]
  resources: [{{ first $parts | quote }}]
  verbs: {{ toJson $.verbs }}
{{- end }}
{{- end }}

{{- define "unstick.role" }}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
{{- $metadata := pick . "namespace" }}
{{- $_ := set $metadata "name" (printf "%s-%s" (include "unstick.globalName" .root) .part) }}
{{- $_ = set $metadata "labels" (include "unstick.labels" .root | fromYaml) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- uniq .rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name }} }
subjects:
  {{- range uniq .accounts }}
  - { kind: ServiceAccount, name: {{ . }}, namespace: {{ $.root.Release.Namespace | quote }} }
  {{- end }}
{{- end }}

{{- range uniq (list "" $writer) }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "unstick.metadata" (list $ .) | nindent 2 }}
  annotations: {{ get $.Values.serviceAccount (ternary "annotations" "remediesAnnotations" (empty .)) | toJson }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $read := concat $known.read (ternary $known.logs list .Values.rbac.podLogs) }}
{{- with .Values.rbac.alsoRead }}
{{- $read = concat $read (include "unstick.rulesNamed" (dict "names" . "verbs" (list "get" "list" "watch")) | fromYamlArray) }}
{{- end }}
{{- $writers := list (print $name $writer) }}
{{- include "unstick.role" (dict "root" . "part" "read" "rules" $read "accounts" (prepend $writers $name)) }}

{{- if $remedies.enabled }}
{{- $write := $known.events }}
{{- $exec := dict "root" . "part" "exec" "rules" list "accounts" $writers }}
{{- range $id, $remedy := $known.remedies }}
{{- if has $id $remedies.disabled }}
{{- else if $remedy.execIn }}
{{- $exec = mergeOverwrite $exec (dict "namespace" $remedy.execIn "rules" (concat $exec.rules $remedy.rules)) }}
{{- else }}
{{- $write = concat $write $remedy.rules }}
{{- end }}
{{- end }}
{{- with .Values.rbac.alsoPatch }}
{{- $write = concat $write (include "unstick.rulesNamed" (dict "names" . "verbs" (list "get" "patch")) | fromYamlArray) }}
{{- end }}
{{- include "unstick.role" (dict "root" . "part" "write" "rules" $write "accounts" $writers) }}
{{- if and $remedies.allowExec $exec.rules }}
{{- include "unstick.role" $exec }}
{{- end }}
{{- end }}
{{- end }}
