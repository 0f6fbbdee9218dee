{{- $seen := dict }}
{{- range include "topology.terminals" . | fromJsonArray }}
{{- if hasKey $seen .name }}
{{- fail (printf "terminals.list names %s twice" .name) }}
{{- end }}
{{- $_ := set $seen .name true }}
{{- $spec := mergeOverwrite (include "topology.origin" $ | fromYaml) (deepCopy $.Values.terminals.spec) (.spec | default dict) }}
{{- if and $.Values.autoscaling.enabled (hasKey $spec "replicas") }}
{{- fail (printf "terminal %s sets replicas, which would fight its autoscaler: set autoscaling.minReplicas instead" .name) }}
{{- end }}
---
apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata: {{- include "topology.metadata" (list $ .name) | nindent 2 }}
spec: {{- set $spec "ledgerName" $.Values.ledger.name | toYaml | nindent 2 }}
{{- end }}
