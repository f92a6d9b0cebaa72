apiVersion: v1
kind: Service
metadata:
  {{- include "podprelude.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "podprelude.selector" . | nindent 4 }}
  ports:
    - {name: webhook, protocol: TCP, port: 443, targetPort: webhook}
    - {name: metrics, protocol: TCP, port: 8080, targetPort: metrics}
