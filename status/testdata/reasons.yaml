# One entry for each rule and each cause. TestEveryRuleHasAFixture fails for a row that has none.
#
# Each key says where the reason shows: a container's waiting or terminated state, an event, the PodScheduled condition,
# the pod's own status, or the DisruptionTarget condition. "advice" is a part of the advice.
waiting:
  - {reason: CreateContainerConfigError, class: config, advice: "Create the Secret", message: 'secret "db" not found'}
  - {reason: CreateContainerConfigError, class: config, advice: "Create the Secret", message: 'configmap "timed-out" not found'}
  - {reason: CreateContainerConfigError, class: config, advice: "Add the key", message: "couldn't find key password in Secret default/db"}
  - {reason: CreateContainerConfigError, class: config, retryable: true, advice: "usually clears", message: "failed to sync secret cache: timed out waiting for the condition"}
  - {reason: CreateContainerConfigError, class: config, retryable: true, advice: "usually clears", message: "failed to sync configmap cache: timed out waiting for the condition"}
  - {reason: CreateContainerConfigError, class: config, retryable: true, advice: "out of step", message: "services have not yet been read at least once, cannot construct envvars"}
  - {reason: CreateContainerConfigError, class: config, retryable: true, advice: "slow or out of reach", message: 'Get "https://api.example.test/api/v1/namespaces/a/secrets/db": dial tcp 192.0.2.1:443: connect: connection refused'}
  - {reason: CreateContainerConfigError, class: config, advice: subPath, message: 'failed to prepare subPath for volumeMount "conf" of container "app"'}
  - {reason: CreateContainerConfigError, class: config, hopeless: true, advice: runAsUser, message: 'container has runAsNonRoot and image will run as root (pod: "p_default(u)", container: app)'}
  - {reason: CreateContainerConfigError, class: config, hopeless: true, advice: runAsUser, message: "container has runAsNonRoot and image has non-numeric user (nobody), cannot verify user is non-root"}
  - {reason: CreateContainerConfigError, class: config, hopeless: true, advice: runAsUser, message: "container's runAsUser breaks non-root policy"}
  - {reason: CreateContainerConfigError, class: config, hopeless: true, advice: runAsUser, message: "container's runAsUserName (ContainerAdministrator) which will be regarded as root identity and will break non-root policy"}

  - {reason: CreateContainerError, class: create, retryable: true, advice: "holds the name", message: 'failed to reserve container name "app_p": name "app_p" is reserved for "4f1c"'}
  - {reason: CreateContainerError, class: create, retryable: true, advice: "holds the name", message: "error reserving ctr name k8s_app_p for id 4f1c: name is reserved"}
  - {reason: CreateContainerError, class: create, retryable: true, advice: "holds the name", message: 'Error response from daemon: Conflict. The container name "/k8s_app_p" is already in use by container "4f1c"'}
  - {reason: CreateContainerError, class: create, retryable: true, advice: "slow or out of reach", message: "context deadline exceeded"}
  - {reason: CreateContainerError, class: create, retryable: true, advice: overloaded, message: "Kubelet may be retrying requests that are timing out in CRI-O due to system load"}
  - {reason: CreateContainerError, class: create, retryable: true, advice: "disk is full", message: "failed to create containerd container: mkdir /var/lib/containerd/x: no space left on device"}
  - {reason: CreateContainerError, class: create, advice: "command exists", message: "failed to generate spec: no command specified"}
  - {reason: CreateContainerError, class: create, advice: "command exists", message: "container create failed: executable file `serve` not found in $PATH: No such file or directory"}
  - {reason: RunContainerError, class: create, advice: "command exists", message: 'runc create failed: unable to start container process: exec: "/serve": stat /serve: no such file or directory'}
  - {reason: RunContainerError, class: create, advice: "memory limit", message: "runc create failed: unable to start container process: container init was OOM-killed (memory limit too low?)"}
  - {reason: RunContainerError, class: create, advice: mounts, message: 'error mounting "/var/lib/kubelet/x" to rootfs at "/etc/app": not a directory'}
  - {reason: PostStartHookError, class: create, advice: "may hold secrets", message: "Exec lifecycle hook ([login hunter2]) failed"}
  - {reason: PreStartHookError, class: create, retryable: true, advice: "assign CPUs", message: "not enough cpus available to satisfy request"}

  - {reason: ErrImagePull, class: image, advice: "Push the image", message: 'rpc error: code = NotFound desc = failed to pull and unpack image "example.test/app:1": failed to resolve reference "example.test/app:1": example.test/app:1: not found'}
  - {reason: ErrImagePull, class: image, advice: "Push the image", message: "reading manifest 1 in example.test/app: manifest unknown"}
  - {reason: ErrImagePull, class: image, advice: "Push the image", message: 'failed to resolve reference "example.test/toomanyrequests:503": example.test/toomanyrequests:503: not found'}
  - {reason: ErrImagePull, class: image, advice: imagePullSecrets may, message: "pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authorization failed"}
  - {reason: ErrImagePull, class: image, advice: imagePullSecrets may, message: "failed to authorize: failed to fetch anonymous token: unexpected status: 401 Unauthorized"}
  - {reason: ErrImagePull, class: image, advice: platform, message: "no match for platform in manifest: not found"}
  - {reason: ErrImagePull, class: image, advice: certificate, message: "tls: failed to verify certificate: x509: certificate signed by unknown authority"}
  - {reason: ErrImagePull, class: image, advice: "host name", message: "dial tcp: lookup exmaple.test: no such host"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: rate-limited, message: "pull QPS exceeded"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: rate-limited, message: "unexpected status code https://example.test/v2/app/manifests/1: 429 Too Many Requests"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: rate-limited, message: "toomanyrequests: retry-after: 1s, allowed: 44000/minute"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: "registry is down", message: "unexpected status from HEAD request to https://example.test/v2/app/manifests/1: 503 Service Unavailable"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: "registry is down", message: "received unexpected HTTP status: 520"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: "registry is down", message: "unexpected status from HEAD request to https://example.test/v2/app/manifests/1: 522"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: "registry is down", message: "failed to authorize: failed to fetch oauth token: net/http: TLS handshake timeout"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: "registry is down", message: "read tcp 192.0.2.1:4->192.0.2.2:443: read: connection reset by peer"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: "disk is full", message: "failed to extract layer: no space left on device"}
  - {reason: ErrImagePull, class: image, advice: "registry's host", message: "short name mode is enforcing, but image name app:1 returns ambiguous list"}
  - {reason: ErrImagePull, class: image, retryable: true, advice: rate-limited, message: 'reading manifest 1 in example.test/app: StatusCode: 429, ""'}
  - {reason: ErrImagePull, class: image, advice: imagePullSecrets may, message: 'reading manifest 1 in example.test/app: StatusCode: 403, ""'}
  - {reason: ErrImagePull, class: image, advice: "Push the image", message: 'reading manifest 1 in example.test/app: StatusCode: 404, ""'}
  - {reason: ImagePullBackOff, class: image, advice: "name and tag", message: 'Back-off pulling image "example.test/app:1"'}
  - {reason: ImagePullBackOff, class: image, retryable: true, advice: rate-limited, message: 'Back-off pulling image "example.test/app:1": ErrImagePull: pull QPS exceeded'}
  - {reason: RegistryUnavailable, class: image, retryable: true, advice: "registry is down", message: "image pull failed for example.test/app:1 because the registry is unavailable"}
  - {reason: ImageInspectError, class: image, retryable: true, advice: "node's disk", message: 'Failed to inspect image "example.test/app:1"'}
  - {reason: ImageInspectError, class: image, advice: "registry's host", message: 'Failed to inspect image "app:1": rpc error: code = Unknown desc = short name mode is enforcing, but image name app:1 returns ambiguous list'}
  - {reason: ImageInspectError, class: image, advice: "registry's host", message: 'Failed to inspect image "app:1": short-name "app:1" did not resolve to an alias and no unqualified-search registries are defined in "/etc/containers/registries.conf"'}
  - {reason: SignatureValidationFailed, class: image, advice: "Sign the image", message: "image pull failed because the signature validation failed"}
  - {reason: InvalidImageName, class: image, hopeless: true, advice: "valid reference", message: 'Failed to apply default image tag "A::b": invalid reference format'}
  - {reason: ErrImageNeverPull, class: image, hopeless: true, advice: imagePullPolicy, message: 'Container image "app:1" is not present with pull policy of Never'}
  - {reason: ErrSecurityProfilePull, class: image, advice: "security profile"}
  - {reason: SecurityProfileRejected, class: image, hopeless: true, advice: "security profile"}

  - {reason: CrashLoopBackOff, class: crash, advice: "--previous", message: "back-off 10s restarting failed container=app pod=p_default(u)"}
  - {reason: CrashLoopBackOff, class: crash, advice: "memory limit", message: "exited with code 137 (OOMKilled)"}
  - {reason: Crashed, class: crash, retryable: true, advice: reboot, message: "exited with code 255 (Unknown)"}
  - {reason: CrashLoopBackOff, class: crash, advice: "as a Job", message: "exited with code 0"}
  - {reason: PrecheckNotPassed, class: precheck, retryable: true, advice: "check's output"}
  - {reason: NodeLost, class: other, retryable: true, advice: "Check the node"}
  - {reason: FailedCreate, class: other, advice: "pod template", message: 'pods "p" is forbidden: violates PodSecurity "restricted:latest"'}
  - {reason: FailedCreate, class: other, retryable: true, advice: ResourceQuota, message: 'pods "p" is forbidden: exceeded quota: compute'}
  - {reason: FailedCreate, class: other, retryable: true, advice: "admission webhook", message: 'Internal error occurred: failed calling webhook "a.example.test"'}
  - {reason: NotInventedYet, class: other, advice: "kubectl describe"}
  - {reason: KillContainerError, class: other, retryable: true, advice: "slow or out of reach", message: "rpc error: code = DeadlineExceeded"}

event:
  - {reason: FailedMount, class: mount, advice: "Create the Secret", message: 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found'}
  - {reason: FailedMount, class: mount, advice: "Create the Secret", message: 'MountVolume.SetUp failed for volume "all" : [configmap "a" not found, secret "b" not found]'}
  - {reason: FailedMount, class: mount, advice: "Add the key", message: 'MountVolume.SetUp failed for volume "tls" : references non-existent secret key: ca.crt'}
  - {reason: FailedMount, class: mount, retryable: true, advice: "usually clears", message: 'MountVolume.SetUp failed for volume "token" : failed to sync configmap cache: timed out waiting for the condition'}
  - {reason: FailedMount, class: mount, advice: hostPath, message: 'MountVolume.SetUp failed for volume "sock" : hostPath type check failed: /run/x is not a socket file'}
  - {reason: FailedMount, class: mount, advice: permissions, message: "mount.nfs: access denied by server while mounting nfs.example.test:/data"}
  - {reason: FailedMount, class: mount, retryable: true, advice: "CSI driver", message: "driver name csi.example.test not found in the list of registered CSI drivers"}
  - {reason: FailedAttachVolume, class: mount, retryable: true, advice: "Another node", message: 'Multi-Attach error for volume "pvc-1" Volume is already exclusively attached to one node'}
  - {reason: FailedCreatePodSandBox, class: sandbox, retryable: true, advice: "network plug-in", message: "Failed to create pod sandbox: failed to setup network for sandbox"}
  - {reason: FailedCreatePodSandBox, class: sandbox, retryable: true, advice: "pod addresses", message: "add cmd: failed to assign an IP address to container"}
  - {reason: FailedCreatePodSandBox, class: sandbox, advice: RuntimeClass, message: 'failed to get sandbox runtime: no runtime for "kata" is configured'}
  - {reason: NetworkNotReady, class: sandbox, retryable: true, advice: "network plug-in", message: "network is not ready: cni plugin not initialized"}
  - {reason: FailedPrepareDynamicResources, class: sandbox, retryable: true, advice: ResourceClaims}
  - {reason: FailedCreatePodContainer, class: sandbox, retryable: true, advice: cgroup}

scheduling:
  - {reason: Unschedulable, class: schedule, retryable: true, advice: "has room", message: "0/3 nodes are available: 3 Insufficient cpu."}
  - {reason: Unschedulable, class: schedule, retryable: true, advice: "has room", message: "0/1 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/disk-pressure: }."}
  - {reason: Unschedulable, class: schedule, advice: "node selector", message: "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector."}
  - {reason: Unschedulable, class: schedule, advice: "Create the claim", message: '0/3 nodes are available: persistentvolumeclaim "data" not found.'}
  - {reason: Unschedulable, class: schedule, retryable: true, advice: StorageClass, message: "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims."}
  - {reason: SchedulerError, class: schedule, retryable: true, advice: "scheduler's log"}

terminated:
  - {reason: Error, advice: "kubectl logs"}
  - {reason: OOMKilled, advice: "memory limit"}
  - {reason: StartError, advice: "command exists", message: 'exec: "serve": executable file not found in $PATH'}
  - {reason: ContainerCannotRun, retryable: true, advice: "slow or out of reach", message: "context canceled"}
  - {reason: ContainerStatusUnknown, retryable: true, advice: "lost the container"}
  - {reason: NotInventedYet, advice: "kubectl describe"}

pod:
  - {reason: DeadlineExceeded, advice: activeDeadlineSeconds, message: "Pod was active on the node longer than the specified deadline"}
  - {reason: Evicted, retryable: true, advice: "short of a resource", message: "The node was low on resource: memory."}
  - {reason: Evicted, retryable: true, advice: "short of a resource", message: "Pod was rejected: The node had condition: [DiskPressure]."}
  - {reason: Evicted, advice: ephemeral-storage, message: "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi."}
  - {reason: Evicted, advice: ephemeral-storage, message: 'Usage of EmptyDir volume "tmp" exceeds the limit "1Gi".'}
  - {reason: Evicted, advice: ephemeral-storage, message: 'Container app exceeded its local ephemeral storage limit "1Gi".'}
  - {reason: Preempting, retryable: true, advice: priority, message: "Preempted in order to admit critical pod"}
  - {reason: Terminated, retryable: true, advice: "Run it again", message: "Pod was terminated in response to imminent node shutdown."}
  - {reason: NodeShutdown, retryable: true, advice: "Run it again", message: "Pod was rejected as the node is shutting down."}
  - {reason: OutOfcpu, retryable: true, advice: "turned the pod away"}
  - {reason: OutOfexample.test/gpu, retryable: true, advice: "turned the pod away"}
  - {reason: UnexpectedAdmissionError, retryable: true, advice: "turned the pod away"}
  - {reason: NodeAffinity, retryable: true, advice: "turned the pod away"}
  - {reason: SysctlForbidden, advice: "doesn't allow"}

disruption:
  - {reason: PreemptionByScheduler, retryable: true, advice: priority}
  - {reason: EvictionByEvictionAPI, retryable: true, advice: "Run it again"}
  - {reason: DeletionByTaintManager, retryable: true, advice: "Run it again"}
  - {reason: DeletionByPodGC, retryable: true, advice: "Run it again"}
  - {reason: TerminationByKubelet, retryable: true, advice: "shutting down"}
  - {reason: NotInventedYet, retryable: true, advice: "Run it again"}
