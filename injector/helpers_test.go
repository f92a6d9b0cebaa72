package injector_test

import (
	"encoding/json"
	"reflect"
	"testing"

	applier "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/injector"
	"podprelude.io/podprelude/injector/precheck"
	"podprelude.io/podprelude/injector/report"
)

const gateImage = "example.test/podprelude-gate:1"

func newInjector(t testing.TB, config injector.Config) *injector.Injector {
	t.Helper()
	config.Gate.Image = gateImage
	inj, err := injector.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return inj
}

func encode(t testing.TB, value any) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func decode[T any](t testing.TB, encoded []byte) *T {
	t.Helper()
	value := new(T)
	if err := json.Unmarshal(encoded, value); err != nil {
		t.Fatal(err)
	}
	return value
}

// apply mutates JSON as an API server would, with the patch library that it uses.
func apply(t testing.TB, inj *injector.Injector, podJSON []byte, namespace injector.Namespace) ([]byte, injector.Result) {
	t.Helper()
	result, err := inj.Mutate(podJSON, namespace)
	if err != nil {
		t.Fatalf("Mutate: %v", err)
	}
	if len(result.Patch) == 0 {
		return podJSON, result
	}
	patch, err := applier.DecodePatch(encode(t, result.Patch))
	if err != nil {
		t.Fatal(err)
	}
	patched, err := patch.Apply(podJSON)
	if err != nil {
		t.Fatalf("the patch doesn't apply: %v\n%s", err, encode(t, result.Patch))
	}
	return patched, result
}

// mutateJSON also checks that a second pass changes nothing, so every test covers that.
func mutateJSON(t testing.TB, inj *injector.Injector, podJSON []byte, namespace injector.Namespace) ([]byte, report.Report) {
	t.Helper()
	patched, first := apply(t, inj, podJSON, namespace)
	if _, second := apply(t, inj, patched, namespace); len(second.Patch) > 0 {
		t.Fatalf("a second pass changes the pod:\n%s\nthe first pass said: %s", encode(t, second.Patch), encode(t, first.Report))
	}
	return patched, first.Report
}

func mutateIn(t testing.TB, namespace injector.Namespace, pod *corev1.Pod) (*corev1.Pod, report.Report) {
	t.Helper()
	patched, r := mutateJSON(t, newInjector(t, injector.Config{}), encode(t, pod), namespace)
	return decode[corev1.Pod](t, patched), r
}

func mutate(t testing.TB, pod *corev1.Pod) (*corev1.Pod, report.Report) {
	t.Helper()
	return mutateIn(t, injector.Namespace{}, pod)
}

func initNamed(t testing.TB, pod *corev1.Pod, name string) *corev1.Container {
	t.Helper()
	for i := range pod.Spec.InitContainers {
		if pod.Spec.InitContainers[i].Name == name {
			return &pod.Spec.InitContainers[i]
		}
	}
	t.Fatalf("no init container is named %s in %v", name, layout(pod))
	return nil
}

// layout lists the init containers, with & after each sidecar.
func layout(pod *corev1.Pod) []string {
	var names []string
	for _, c := range pod.Spec.InitContainers {
		name := c.Name
		if name == precheck.InstallerName {
			name = "install"
		}
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			name += "&"
		}
		names = append(names, name)
	}
	return names
}

func lines(notes []report.Note) []string {
	var texts []string
	for _, note := range notes {
		texts = append(texts, note.String())
	}
	return texts
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) { // Many times quicker, which the property tests need.
		return
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
