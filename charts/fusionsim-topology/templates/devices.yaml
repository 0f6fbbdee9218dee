{{- $devices := .Values.devices.list | default list }}
{{- range $terminal := include "topology.terminals" . | fromJsonArray }}
{{- range until (int $.Values.devices.perTerminal) }}
{{- $devices = append $devices (dict "name" (printf "%s-meter-%d" $terminal.name (add1 .)) "spec" (dict "terminalName" $terminal.name)) }}
{{- end }}
{{- end }}
{{- $seen := dict }}
{{- range $devices }}
{{- if hasKey $seen .name }}
{{- fail (printf "two devices are called %s" .name) }}
{{- end }}
{{- $_ := set $seen .name true }}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata: {{- include "topology.metadata" (list $ .name) | nindent 2 }}
spec: {{- mergeOverwrite (deepCopy $.Values.devices.spec) (.spec | default dict) | toYaml | nindent 2 }}
{{- end }}
