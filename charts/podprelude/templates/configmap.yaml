apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "podprelude.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "podprelude.config" . | nindent 4 }}
