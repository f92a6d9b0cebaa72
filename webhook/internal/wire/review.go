// Package wire reads and writes admission reviews without reflection.
//
// Decoding a whole pod with encoding/json costs several times all the rest of an admission.
// So only the fields that the injector reads are decoded, and the others are skipped.
package wire

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/go-faster/jx"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"

	"podprelude.io/podprelude/injector"
)

// Request is the part of an AdmissionReview that the webhook reads.
type Request struct {
	UID       string
	Namespace string
	// Pod is nil unless the request creates a pod. Its containers' JSON points into the review's body.
	Pod *injector.Pod
}

// DecodeRequest reads an AdmissionReview.
func DecodeRequest(body []byte) (Request, error) {
	var (
		request                      Request
		kind, operation, subResource string
		podErr                       error
	)
	isPod := func() bool { return kind == "" || kind == "Pod" }
	err := member(jx.DecodeBytes(body), "request", func(d *jx.Decoder) error {
		return object(d, func(d *jx.Decoder, key []byte) error {
			switch string(key) {
			case "uid":
				return text(d, &request.UID)
			case "namespace":
				return text(d, &request.Namespace)
			case "operation":
				return text(d, &operation)
			case "subResource":
				return text(d, &subResource)
			case "kind":
				return member(d, "kind", func(d *jx.Decoder) error { return text(d, &kind) })
			case "object":
				// The API server sends the kind first, and another kind's fields may not fit a pod's.
				if !isPod() {
					return skip(d)
				}
				request.Pod, podErr = decodePod(d)
				return podErr
			}
			return skip(d)
		})
	})
	if err != nil {
		// The decoder has a nesting limit of its own, which it reports like any other error.
		return request, cmp.Or(injector.CheckSize(body), podErr, err)
	}
	if !isPod() || operation != string(admissionv1.Create) || subResource != "" {
		request.Pod = nil
	}
	return request, nil
}

var errFound = errors.New("found")

// UID finds the request's UID in a review that may be cut short or broken further on. An answer is void without it.
func UID(body []byte) (uid string) {
	_ = member(jx.DecodeBytes(body), "request", func(d *jx.Decoder) error {
		return member(d, "uid", func(d *jx.Decoder) error { return errors.Join(text(d, &uid), errFound) })
	})
	return uid
}

// EncodePatch writes a JSON Patch. Containers' own JSON is copied, where encoding/json would parse it again.
func EncodePatch(w *jx.Writer, patch []jsonpatch.Operation) error {
	w.ArrStart()
	for i, op := range patch {
		if i > 0 {
			w.Comma()
		}
		w.RawStr(`{"op":`)
		w.Str(op.Operation)
		w.RawStr(`,"path":`)
		w.Str(op.Path)
		if op.Value != nil {
			w.RawStr(`,"value":`)
		}
		switch value := op.Value.(type) {
		case nil:
		case json.RawMessage:
			w.Raw(value)
		case string:
			w.Str(value)
		default:
			encoded, err := json.Marshal(value)
			if err != nil {
				return err
			}
			w.Raw(encoded)
		}
		w.ObjEnd()
	}
	w.ArrEnd()
	return nil
}

// EncodeResponse writes an AdmissionReview. There is no way to write one that rejects.
func EncodeResponse(w *jx.Writer, uid string, patch []byte, warnings []string) {
	w.RawStr(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"allowed":true,"uid":`)
	w.Str(uid)
	if len(patch) > 0 {
		w.RawStr(`,"patchType":"JSONPatch","patch":`)
		w.Base64(patch)
	}
	if len(warnings) > 0 {
		w.RawStr(`,"warnings":[`)
		for i, warning := range warnings {
			if i > 0 {
				w.Comma()
			}
			w.Str(warning)
		}
		w.ArrEnd()
	}
	w.RawStr("}}")
}
