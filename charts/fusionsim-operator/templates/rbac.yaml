{{- $name := include "operator.clusterName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "operator.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "operator.metadata" . | nindent 2 }}
rules: {{- (.Files.Get "files/leader_election_role.yaml" | fromYaml).rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "operator.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name | quote }}}
{{ include "operator.subjects" . }}
{{- range $file, $suffix := dict "role" "" "viewer_role" "-viewer" "editor_role" "-editor" }}
{{- $role := $.Files.Get (printf "files/%s.yaml" $file) | fromYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}{{ $suffix }}
  labels: {{- merge (include "operator.labels" $ | fromYaml) ($role.metadata.labels | default dict) | toYaml | nindent 4 }}
rules: {{- toYaml $role.rules | nindent 2 }}
{{- end }}
{{- range .Values.watchNamespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $name }}
  {{- with . }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "operator.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
{{ include "operator.subjects" $ }}
{{- end }}
