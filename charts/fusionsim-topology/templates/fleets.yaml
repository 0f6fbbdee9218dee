{{- $terminals := list }}
{{- range include "topology.terminals" . | fromJsonArray }}
{{- $terminals = append $terminals .name }}
{{- end }}
{{- $seen := dict }}
{{- range .Values.fleets }}
{{- if hasKey $seen .name }}
{{- fail (printf "two fleets are called %s" .name) }}
{{- end }}
{{- $_ := set $seen .name true }}
---
apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata: {{- include "topology.metadata" (list $ .name) | nindent 2 }}
spec: {{- mergeOverwrite (dict "terminalNames" $terminals) (.spec | default dict) | toYaml | nindent 2 }}
{{- end }}
