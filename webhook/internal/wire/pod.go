package wire

import (
	"encoding/json"
	"errors"

	"github.com/go-faster/jx"
	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/injector"
)

// A rule that reads a new field needs it here too. TestHandlerAgreesWithInjector fails until it is.

func decodePod(d *jx.Decoder) (*injector.Pod, error) {
	if d.Next() == jx.Null {
		return nil, d.Null()
	}
	pod := &injector.Pod{}
	return pod, object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "metadata":
			pod.HasMetadata = d.Next() != jx.Null
			return metadata(d, pod)
		case "spec":
			return spec(d, pod)
		}
		return skip(d)
	})
}

func metadata(d *jx.Decoder, pod *injector.Pod) error {
	return object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "name":
			return text(d, &pod.Name)
		case "generateName":
			return text(d, &pod.GenerateName)
		case "labels":
			return textMap(d, &pod.Labels)
		case "annotations":
			return textMap(d, &pod.Annotations)
		}
		return skip(d)
	})
}

func spec(d *jx.Decoder, pod *injector.Pod) error {
	s := &pod.Spec
	return object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "initContainers":
			return containers(d, pod, &s.InitContainers, &pod.InitContainerJSON)
		case "containers":
			return containers(d, pod, &s.Containers, &pod.ContainerJSON)
		case "volumes":
			return list(d, &s.Volumes, many, volume)
		case "restartPolicy":
			return text(d, &s.RestartPolicy)
		case "hostNetwork":
			return flag(d, &s.HostNetwork)
		case "nodeSelector":
			return textMap(d, &s.NodeSelector)
		case "os":
			return whole(d, &s.OS)
		case "affinity":
			return whole(d, &s.Affinity)
		case "resources":
			s.Resources = &corev1.ResourceRequirements{}
			return resources(d, s.Resources)
		case "securityContext":
			s.SecurityContext = &corev1.PodSecurityContext{}
			return runAsUser(d, &s.SecurityContext.RunAsUser)
		case "imagePullSecrets":
			return list(d, &s.ImagePullSecrets, few, func(d *jx.Decoder, secret *corev1.LocalObjectReference) error {
				return member(d, "name", func(d *jx.Decoder) error { return text(d, &secret.Name) })
			})
		case "resourceClaims":
			return list(d, &s.ResourceClaims, few, func(d *jx.Decoder, _ *corev1.PodResourceClaim) error { return skip(d) })
		}
		return skip(d)
	})
}

func containers(d *jx.Decoder, pod *injector.Pod, typed *[]corev1.Container, raws *[]json.RawMessage) error {
	*raws = nil
	return list(d, typed, few, func(d *jx.Decoder, c *corev1.Container) error {
		raw, err := d.Raw()
		if err != nil {
			return err
		}
		*raws = append(*raws, json.RawMessage(raw))
		if err := pod.CheckCount(); err != nil {
			return err
		}
		return container(jx.DecodeBytes(raw), c)
	})
}

func container(d *jx.Decoder, c *corev1.Container) error {
	var startup, readiness jx.Raw
	err := object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "name":
			return text(d, &c.Name)
		case "image":
			return text(d, &c.Image)
		case "command":
			return list(d, &c.Command, few, text)
		case "args":
			return list(d, &c.Args, many, text)
		case "env":
			return list(d, &c.Env, many, envVar)
		case "ports":
			return list(d, &c.Ports, few, port)
		case "resources":
			return resources(d, &c.Resources)
		case "volumeMounts":
			return list(d, &c.VolumeMounts, many, volumeMount)
		case "volumeDevices":
			return list(d, &c.VolumeDevices, few, func(d *jx.Decoder, device *corev1.VolumeDevice) error {
				return member(d, "devicePath", func(d *jx.Decoder) error { return text(d, &device.DevicePath) })
			})
		case "securityContext":
			c.SecurityContext = &corev1.SecurityContext{}
			return runAsUser(d, &c.SecurityContext.RunAsUser)
		case "restartPolicy":
			return optional(d, &c.RestartPolicy, text)
		case "startupProbe":
			return keep(d, &startup)
		case "readinessProbe":
			return keep(d, &readiness)
		case "lifecycle":
			return whole(d, &c.Lifecycle)
		}
		return skip(d)
	})
	if err != nil {
		return err
	}
	return probes(c, startup, readiness)
}

// probes decodes what the rules can use. A container with a startup probe needs none
// made for it, so that is all there is to know, unless it is a sidecar, whose probes may be the gate's.
func probes(c *corev1.Container, startup, readiness jx.Raw) error {
	if startup != nil && c.RestartPolicy == nil {
		c.StartupProbe = &corev1.Probe{}
		return nil
	}
	var problems [2]error
	if startup != nil {
		problems[0] = whole(jx.DecodeBytes(startup), &c.StartupProbe)
	}
	if readiness != nil {
		problems[1] = whole(jx.DecodeBytes(readiness), &c.ReadinessProbe)
	}
	return errors.Join(problems[:]...)
}

func runAsUser(d *jx.Decoder, uid **int64) error {
	return member(d, "runAsUser", func(d *jx.Decoder) error { return optional(d, uid, number) })
}

func port(d *jx.Decoder, p *corev1.ContainerPort) error {
	return member(d, "hostPort", func(d *jx.Decoder) error { return number(d, &p.HostPort) })
}

func resources(d *jx.Decoder, r *corev1.ResourceRequirements) error {
	return object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "requests":
			return quantities(d, &r.Requests)
		case "limits":
			return quantities(d, &r.Limits)
		}
		return skip(d)
	})
}

func envVar(d *jx.Decoder, v *corev1.EnvVar) error {
	return object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "name":
			return text(d, &v.Name)
		case "value":
			return text(d, &v.Value)
		}
		return skip(d)
	})
}

func volumeMount(d *jx.Decoder, m *corev1.VolumeMount) error {
	return object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "name":
			return text(d, &m.Name)
		case "mountPath":
			return text(d, &m.MountPath)
		case "readOnly":
			return flag(d, &m.ReadOnly)
		}
		return skip(d)
	})
}

func volume(d *jx.Decoder, v *corev1.Volume) error {
	return object(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "name":
			return text(d, &v.Name)
		case "emptyDir":
			return present(d, &v.EmptyDir)
		case "configMap":
			return present(d, &v.ConfigMap)
		case "secret":
			return present(d, &v.Secret)
		case "projected":
			return present(d, &v.Projected)
		case "downwardAPI":
			return present(d, &v.DownwardAPI)
		case "image":
			return present(d, &v.Image)
		case "persistentVolumeClaim":
			return present(d, &v.PersistentVolumeClaim)
		case "ephemeral":
			return present(d, &v.Ephemeral)
		}
		return skip(d)
	})
}
