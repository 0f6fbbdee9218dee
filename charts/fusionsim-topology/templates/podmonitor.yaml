{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "topology.metadata" (list . (print "ledger-" .Values.ledger.name)) | nindent 2 }}
    {{- with .Values.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      fusionsim.dev/ledger: {{ .Values.ledger.name | quote }}
  podTargetLabels: [fusionsim.dev/ledger, fusionsim.dev/origin]
  podMetricsEndpoints:
    - port: http
{{- end }}
