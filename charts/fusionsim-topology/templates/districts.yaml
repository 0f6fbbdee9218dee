{{- $terminals := include "topology.terminals" . | fromJsonArray }}
{{- $seen := dict }}
{{- range $i, $district := .Values.districts }}
{{- if hasKey $seen .name }}
{{- fail (printf "two districts are called %s" .name) }}
{{- end }}
{{- $_ := set $seen .name true }}
{{- $spec := deepCopy (.spec | default dict) }}
{{- if not $spec.terminalName }}
{{- if ge $i (len $terminals) }}
{{- fail (printf "district %s needs a terminalName: there are more districts than terminals" .name) }}
{{- end }}
{{- $_ := set $spec "terminalName" (index $terminals $i).name }}
{{- end }}
---
apiVersion: fusionsim.dev/v1alpha1
kind: District
metadata: {{- include "topology.metadata" (list $ .name) | nindent 2 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
