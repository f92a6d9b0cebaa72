package podtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"podprelude.io/podprelude/internal/manifest"
)

// Sample is one pod from the corpus of real manifests.
type Sample struct {
	// File is the path within the corpus, and Name is that of the object that held the pod.
	File, Name string
	// JSON is a Pod.
	JSON []byte
}

// Corpus gives the pods and pod templates in the files under $PODPRELUDE_CORPUS that match a pattern. It skips the test if that isn't set.
func Corpus(t testing.TB, pattern string) []Sample {
	t.Helper()
	root := os.Getenv("PODPRELUDE_CORPUS")
	if root == "" {
		t.Skip("set PODPRELUDE_CORPUS to a directory of real manifests")
	}
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file in %s matches %s: %v", root, pattern, err)
	}
	var samples []Sample
	for _, path := range paths {
		documents, err := manifest.Load(path, nil)
		if err != nil {
			t.Fatal(err)
		}
		file, _ := filepath.Rel(root, path)
		for _, object := range manifest.Objects(documents) {
			if pod := podIn(t, object); pod != nil {
				samples = append(samples, Sample{File: file, Name: object.Name, JSON: pod})
			}
		}
	}
	return samples
}

func podIn(t testing.TB, object manifest.Object) []byte {
	for _, path := range [][]string{{}, {"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}} {
		if object.Part(append(path, "spec", "containers")...) == nil {
			continue
		}
		pod, err := json.Marshal(map[string]json.RawMessage{
			"apiVersion": []byte(`"v1"`), "kind": []byte(`"Pod"`),
			"metadata": object.Part(append(path, "metadata")...), "spec": object.Part(append(path, "spec")...),
		})
		if err != nil {
			t.Fatal(err)
		}
		return pod
	}
	return nil
}
