{{- if eq .Values.certificate.source "cert-manager" }}
{{- $fullname := include "podprelude.fullname" . -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "podprelude.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "podprelude.certificateSecret" . | quote }}
  dnsNames: ["{{ $fullname }}.{{ .Release.Namespace }}.svc"]
  duration: {{ .Values.certificate.lifetime }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ .Values.certificate.issuerRef | default (dict "kind" "Issuer" "name" $fullname) | toJson }}
{{- if not .Values.certificate.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "podprelude.metadata" . | nindent 2 }}
spec:
  ca: {secretName: {{ $fullname }}-ca}
---
# The CA keeps its key when it is renewed, so what it signed before stays trusted.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  namespace: {{ .Release.Namespace | quote }}
  name: {{ $fullname }}-ca
  labels:
    {{- include "podprelude.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: {{ $fullname }}-ca
  secretName: {{ $fullname }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $fullname }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  namespace: {{ .Release.Namespace | quote }}
  name: {{ $fullname }}-self-signed
  labels:
    {{- include "podprelude.labels" . | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
{{- else if .Values.certificate.issuerRef }}
  {{- fail "certificate.issuerRef is used only with certificate.source=cert-manager" }}
{{- end }}
