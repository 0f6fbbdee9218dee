{{- if not .Values.redis.address }}
{{- $server := list . "redis" }}
{{- $name := print "redis-" .Values.ledger.name }}
apiVersion: v1
kind: Service
metadata: {{- include "topology.metadata" (list . $name) | nindent 2 }}
spec:
  selector: {{- include "topology.serverSelector" $server | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "topology.metadata" (list . $name) | nindent 2 }}
spec:
  # Never two at once: pods on different servers would miss each other's invalidations.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "topology.serverSelector" $server | nindent 6 }}
  template:
    metadata:
      labels: {{- include "topology.serverSelector" $server | nindent 8 }}
    spec: {{- include "topology.serverPod" $server | nindent 6 }}
      containers:
        - {{- include "topology.serverContainer" $server | nindent 10 }}
          command: [redis-server]
          args: [--save, "", --maxmemory, {{ .Values.redis.maxMemory | quote }}, --maxmemory-policy, allkeys-lru, --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {{ include "topology.passwordRef" $server }}
          ports:
            - {name: redis, containerPort: 6379}
{{- end }}
