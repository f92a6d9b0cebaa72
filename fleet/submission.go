package fleet

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"

	"podprelude.io/podprelude/injector/settings"
)

// managerPrefix starts the field manager's name, which holds a second copy of the mark.
const managerPrefix = "podprelude-submission-"

// mark is written on what we create. It is a record of what was sent, because defaults and
// webhooks make the stored object differ from it.
type mark struct {
	// digest is the same for every submission of the same manifest, and nonce is this one's own.
	digest, nonce string
}

func (m mark) String() string { return m.digest + "." + m.nonce }

// markOf falls back on the field manager, because some webhooks replace the annotations wholesale.
func markOf(obj metav1.Object) (m mark, found bool) {
	text := obj.GetAnnotations()[settings.SubmissionKey]
	for _, entry := range obj.GetManagedFields() {
		if copied, ours := strings.CutPrefix(entry.Manager, managerPrefix); ours {
			text = cmp.Or(text, copied)
		}
	}
	m.digest, m.nonce, found = strings.Cut(text, ".")
	return m, found
}

// Submission is one intended run of a Pod or Job. However often it is submitted to a cluster, it
// creates at most one object there. It is not for concurrent use.
type Submission struct {
	kind     Kind
	manifest *unstructured.Unstructured
	mark     mark
	// generated means that we chose the name, and may choose another if it is taken.
	generated bool
	// sent means that a request may have created the object.
	sent bool
	// before is a resource version from before the first such request.
	before string
}

// NewSubmission reads a Pod or Job in JSON, and fixes its name. A name that isn't empty replaces the
// manifest's; store [Submission.Name] and pass it here to resume a generateName's work in another process.
// Fields that this package doesn't know are sent as they are.
func NewSubmission(manifest []byte, name string) (*Submission, error) {
	var header metav1.PartialObjectMetadata
	if err := utiljson.Unmarshal(manifest, &header); err != nil {
		return nil, err
	}
	s := &Submission{kind: Kind(header.Kind), manifest: &unstructured.Unstructured{}}
	if given := header.APIVersion + " " + header.Kind; given != "v1 Pod" && given != "batch/v1 Job" {
		return nil, fmt.Errorf("only a v1 Pod or a batch/v1 Job can be submitted, and this is %q", strings.TrimSpace(given))
	}
	name = cmp.Or(name, header.Name)
	if name == "" && header.GenerateName == "" {
		return nil, errors.New("metadata.name or metadata.generateName is needed")
	}
	if err := s.manifest.UnmarshalJSON(manifest); err != nil {
		return nil, err
	}
	if err := s.sign(header.Annotations); err != nil {
		return nil, err
	}
	s.manifest.SetNamespace(header.Namespace)
	s.manifest.SetGenerateName(header.GenerateName)
	s.manifest.SetName(name)
	if s.generated = name == ""; s.generated {
		s.manifest.SetName(randomName(header.GenerateName))
	}
	if problems := validation.IsDNS1123Subdomain(s.Name()); len(problems) > 0 {
		return nil, fmt.Errorf("name %q: %s", s.Name(), strings.Join(problems, "; "))
	}
	return s, nil
}

// sign marks the manifest. The digest leaves out where the object goes and what only a server writes.
func (s *Submission) sign(annotations map[string]string) error {
	unstructured.RemoveNestedField(s.manifest.Object, "status")
	for _, field := range []string{"name", "generateName", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(s.manifest.Object, "metadata", field)
	}
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[settings.SubmissionKey] = ""
	if metadata, _, _ := unstructured.NestedMap(s.manifest.Object, "metadata"); metadata == nil {
		unstructured.RemoveNestedField(s.manifest.Object, "metadata")
	}
	s.manifest.SetAnnotations(annotations)
	// encoding/json sorts the keys, so the file's layout doesn't count.
	canonical, err := json.Marshal(s.manifest.Object)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(canonical)
	s.mark = mark{digest: fmt.Sprintf("%x", digest[:16]), nonce: strings.ToLower(rand.Text())}
	annotations[settings.SubmissionKey] = s.mark.String()
	s.manifest.SetAnnotations(annotations)
	return nil
}

// randomName makes a name as the API server would, short enough for a Job to put in a label.
func randomName(prefix string) string {
	const suffix = 5
	return prefix[:min(len(prefix), validation.LabelValueMaxLength-suffix)] + utilrand.String(suffix)
}

// Kind is Pod or Job.
func (s *Submission) Kind() Kind { return s.kind }

// Name is the name to look for. A generated one changes only if Submit finds it taken by other work.
func (s *Submission) Name() string { return s.manifest.GetName() }

// Namespace is the manifest's own. If it is empty, the cluster's applies.
func (s *Submission) Namespace() string { return s.manifest.GetNamespace() }
