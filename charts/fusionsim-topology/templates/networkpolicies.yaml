{{- if .Values.networkPolicy.enabled }}
{{- $ledger := .Values.ledger.name }}
{{- $pods := dict "matchLabels" (dict "fusionsim.dev/ledger" $ledger) | toJson }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "topology.metadata" (list . (print "ledger-" $ledger)) | nindent 2 }}
spec:
  podSelector: {{ $pods }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      {{- with .Values.networkPolicy.from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports: [{port: modbus}, {port: dlt645}]
      from: {{- .Values.networkPolicy.pollers | default (list (dict "podSelector" dict)) | toYaml | nindent 8 }}
    - ports: [{port: peer}]
      from:
        - podSelector: {{ $pods }}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: fusionsim-operator}
          {{- with .Values.networkPolicy.operatorNamespace }}
          namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote . }}}
          {{- else }}
          namespaceSelector: {}
          {{- end }}
{{- range $server := list "mysql" "redis" }}
{{- if not (get $.Values $server).address }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "topology.metadata" (list $ (print $server "-" $ledger)) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "topology.serverSelector" (list $ $server) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ $server }}}]
      from:
        - podSelector: {{ $pods }}
{{- end }}
{{- end }}
{{- end }}
