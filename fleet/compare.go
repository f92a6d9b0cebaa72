package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// tokenVolume is the volume that admission gives a random name.
var tokenVolume = regexp.MustCompile(`"kube-api-access-[a-z0-9]{5}"`)

// compare gives nil if an object that another tool created has the manifest's spec. A dry run
// shows what the manifest becomes under this cluster's defaults and webhooks.
func (d *delivery) compare(ctx context.Context, existing object) error {
	twin := d.manifest.DeepCopy()
	twin.SetName(randomName("podprelude-dry-run-"))
	request, err := d.post(twin)
	if err != nil {
		return err
	}
	wanted, _, err := d.do(ctx, request.Param("dryRun", metav1.DryRunAll))
	if Retryable(err) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w by work that can't be compared with this manifest: %w", ErrNameTaken, err)
	}
	if pod, ok := wanted.(*corev1.Pod); ok && pod.Spec.NodeName == "" {
		if scheduled, ok := existing.(*corev1.Pod); ok {
			pod.Spec.NodeName = scheduled.Spec.NodeName
		}
	}
	have, err := specOf(existing)
	if err != nil {
		return err
	}
	want, err := specOf(wanted)
	if err != nil {
		return err
	}
	want = strings.NewReplacer(wanted.GetName(), existing.GetName(), string(wanted.GetUID()), string(existing.GetUID())).Replace(want)
	differences, err := jsonpatch.CreatePatch([]byte(have), []byte(want))
	if len(differences) == 0 {
		return err
	}
	first := slices.MinFunc(differences, func(a, b jsonpatch.Operation) int { return strings.Compare(a.Path, b.Path) })
	return fmt.Errorf("%w by work that differs at /spec%s", ErrNameTaken, first.Path)
}

func specOf(obj object) (string, error) {
	var spec []byte
	var err error
	switch typed := obj.(type) {
	case *corev1.Pod:
		spec, err = json.Marshal(typed.Spec)
	case *batchv1.Job:
		spec, err = json.Marshal(typed.Spec)
	}
	return tokenVolume.ReplaceAllString(string(spec), `"kube-api-access"`), err
}
