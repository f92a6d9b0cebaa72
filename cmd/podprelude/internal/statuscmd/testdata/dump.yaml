# Taken at 2026-01-01T12:00:00Z.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-0
    namespace: shop
    uid: web-0
    creationTimestamp: "2026-01-01T11:50:00Z"
    labels: {app: web}
  spec: &web
    nodeName: node
    initContainers:
    - {name: istio-init, image: example.test/proxy:1}
    - {name: istio-proxy, image: example.test/proxy:1, restartPolicy: Always}
    - name: wait-for-db
      image: example.test/tools:1
      restartPolicy: Always
      startupProbe: &probe {exec: {command: [/podprelude/gate, probe, --name, wait-for-db]}}
      readinessProbe: *probe
    containers:
    - {name: web, image: example.test/web:1}
  status:
    phase: Running
    conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T11:50:04Z"}
    - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: "2026-01-01T11:50:10Z"}
    - {type: Initialized, status: "True", lastTransitionTime: "2026-01-01T11:51:00Z"}
    - {type: ContainersReady, status: "True", lastTransitionTime: "2026-01-01T11:51:30Z"}
    - {type: Ready, status: "True", lastTransitionTime: "2026-01-01T11:51:30Z"}
    initContainerStatuses:
    - {name: istio-init, state: {terminated: {exitCode: 0, startedAt: "2026-01-01T11:50:10Z", finishedAt: "2026-01-01T11:50:12Z"}}}
    - {name: istio-proxy, started: true, ready: true, state: {running: {startedAt: "2026-01-01T11:50:13Z"}}}
    - {name: wait-for-db, started: true, ready: true, state: {running: {startedAt: "2026-01-01T11:50:20Z"}}}
    containerStatuses:
    - {name: web, started: true, ready: true, state: {running: {startedAt: "2026-01-01T11:51:21Z"}}}
- apiVersion: v1
  kind: Event
  metadata: {name: web-0.1, namespace: shop}
  involvedObject: &webContainer {kind: Pod, namespace: shop, name: web-0, uid: web-0, fieldPath: "spec.containers{web}"}
  reason: Pulling
  firstTimestamp: "2026-01-01T11:51:00Z"
- apiVersion: v1
  kind: Event
  metadata: {name: web-0.2, namespace: shop}
  involvedObject: *webContainer
  reason: Pulled
  firstTimestamp: "2026-01-01T11:51:20Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-1
    namespace: shop
    uid: web-1
    creationTimestamp: "2026-01-01T11:58:00Z"
    labels: {app: web}
    annotations:
      podprelude.io/status: >-
        {"version": 1,
        "changed": [{"topic": "precheck", "container": "wait-for-db", "message": "made a sidecar in hold mode"}],
        "skipped": [{"topic": "mesh", "container": "istio-proxy", "message": "already a native sidecar"}],
        "warnings": ["a warning that tries to \u001b[2Jclear\nthe screen"]}
  spec: *web
  status:
    phase: Pending
    conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T11:58:00Z"}
    - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: "2026-01-01T11:58:10Z"}
    - {type: Initialized, status: "False", lastTransitionTime: "2026-01-01T11:58:00Z"}
    initContainerStatuses:
    - {name: istio-init, state: {terminated: {exitCode: 0, startedAt: "2026-01-01T11:58:10Z", finishedAt: "2026-01-01T11:58:12Z"}}}
    - {name: istio-proxy, started: true, ready: true, state: {running: {startedAt: "2026-01-01T11:58:13Z"}}}
    - {name: wait-for-db, started: false, state: {running: {startedAt: "2026-01-01T11:58:20Z"}}}
    containerStatuses:
    - {name: web, state: {waiting: {reason: PodInitializing}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: report, namespace: batch, uid: report, creationTimestamp: "2026-01-01T11:30:00Z"}
  spec:
    nodeName: node
    restartPolicy: Never
    containers:
    - {name: app, image: example.test/report:1}
  status:
    phase: Pending
    conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T11:30:00Z"}
    - {type: PodReadyToStartContainers, status: "False", lastTransitionTime: "2026-01-01T11:30:00Z"}
    containerStatuses:
    - {name: app, state: {waiting: {reason: ContainerCreating}}}
- apiVersion: events.k8s.io/v1
  kind: Event
  metadata: {name: report.1, namespace: batch}
  regarding: {kind: Pod, namespace: batch, name: report, uid: report}
  type: Warning
  reason: FailedMount
  note: 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found'
  eventTime: "2026-01-01T11:30:05.000000Z"
  series: {count: 20, lastObservedTime: "2026-01-01T11:59:00.000000Z"}
