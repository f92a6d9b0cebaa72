- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: podprelude
      namespace: podprelude-system
      path: /mutate-pods
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  name: pods.podprelude.io
  namespaceSelector:
    matchExpressions:
    - key: podprelude.io/inject
      operator: In
      values:
      - enabled
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - podprelude-system
  objectSelector:
    matchExpressions:
    - key: podprelude.io/inject
      operator: NotIn
      values:
      - disabled
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pods
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 5
