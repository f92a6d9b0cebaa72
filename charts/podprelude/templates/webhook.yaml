{{- $annotations := deepCopy (.Values.webhook.annotations | default dict) }}
{{- if eq .Values.certificate.source "cert-manager" }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "podprelude.fullname" .)) }}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "podprelude.webhookConfiguration" . }}
  labels:
    {{- include "podprelude.labels" . | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  - name: {{ include "podprelude.webhookName" . }}
    admissionReviewVersions: [v1]
    # The CA is published at run time. Helm leaves alone a field that the chart never sets.
    clientConfig:
      service:
        namespace: {{ .Release.Namespace | quote }}
        name: {{ include "podprelude.fullname" . | quote }}
        path: /mutate-pods
        port: 443
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - {key: podprelude.io/inject, operator: In, values: [enabled]}
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ list "kube-system" .Release.Namespace | uniq | toJson }}}
    objectSelector:
      matchExpressions:
        - {key: podprelude.io/inject, operator: NotIn, values: [disabled]}
    matchPolicy: Equivalent
    sideEffects: None
    reinvocationPolicy: IfNeeded
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
