// Package webhook answers the API server's admission reviews for pods.
//
// It never rejects one. controller-runtime's admission package turns an error or a panic
// into a rejection, which failurePolicy: Ignore doesn't cover, so this is a plain http.Handler.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-faster/jx"
	"github.com/go-logr/logr"

	"podprelude.io/podprelude/injector"
	"podprelude.io/podprelude/internal/plaintext"
	"podprelude.io/podprelude/webhook/internal/wire"
)

// Path is where the handler is served.
const Path = "/mutate-pods"

const (
	// The API server cuts longer warnings when there are many.
	maxWarningBytes = 256
	// One huge pod shouldn't leave its buffers in the pool.
	maxPooledBytes = 256 << 10
	// A client that is still sending when the answer comes may lose the answer, so some of the excess is read.
	maxDiscardedBytes = 64 << 20
	maxPatience       = 2 * time.Second
)

// Namespaces gives what a namespace adds to its pods' mutations, without a network call.
// It may wait up to patience for news of the namespace. With an error, it gives as much as it knows.
type Namespaces interface {
	Lookup(ctx context.Context, name string, patience time.Duration) (injector.Namespace, error)
}

// Handler is the admission endpoint.
type Handler struct {
	Injector   *injector.Injector
	Namespaces Namespaces
	Log        logr.Logger
}

// exchange is one review, and the buffers that the next one reuses.
type exchange struct {
	body     bytes.Buffer
	patch    jx.Writer
	response jx.Writer
	request  wire.Request
	warnings []string
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func (x *exchange) release() {
	if x.body.Cap() > maxPooledBytes {
		return
	}
	x.body.Reset()
	x.patch.Reset()
	x.response.Reset()
	x.request, x.warnings = wire.Request{}, nil
	exchanges.Put(x)
}

func (x *exchange) warn(warning string) {
	x.warnings = append(x.warnings, plaintext.Truncate("podprelude: "+plaintext.Line(warning), maxWarningBytes))
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "POST an AdmissionReview here", http.StatusMethodNotAllowed)
		return
	}
	started := time.Now()
	x := exchanges.Get().(*exchange)
	defer x.release()

	outcome, err := h.admit(r, x)
	if err != nil {
		outcome = h.giveUp(x, err)
	}
	if x.request.UID == "" {
		http.Error(w, "the body is not an AdmissionReview with a request.uid", http.StatusBadRequest)
		return
	}
	wire.EncodeResponse(&x.response, x.request.UID, x.patch.Buf, x.warnings)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(x.response.Buf)))
	if _, err := w.Write(x.response.Buf); err != nil {
		h.Log.V(1).Info("The API server left before the answer", "error", err)
	}
	observe(outcome, len(x.warnings), time.Since(started))
	if log := h.Log.V(1); log.Enabled() {
		log.Info("Admitted a pod", "namespace", x.request.Namespace, "pod", x.podName(), "result", outcome)
	}
}

func (h *Handler) admit(r *http.Request, x *exchange) (_ result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &panicError{cause: fmt.Sprint(cause), stack: debug.Stack()}
		}
	}()
	if _, err := x.body.ReadFrom(io.LimitReader(r.Body, injector.MaxPodBytes+1)); err != nil {
		return fault, fmt.Errorf("reading the request: %w", err)
	}
	if x.body.Len() > injector.MaxPodBytes {
		_, _ = io.CopyN(io.Discard, r.Body, maxDiscardedBytes)
		return limit, fmt.Errorf("%w: its review is over %d bytes", injector.ErrLimit, injector.MaxPodBytes)
	}
	if x.request, err = wire.DecodeRequest(x.body.Bytes()); err != nil || x.request.Pod == nil {
		return skipped, err
	}
	namespace, err := h.Namespaces.Lookup(r.Context(), x.request.Namespace, patience(r))
	if err != nil {
		x.warn(err.Error())
	}
	mutation, err := h.Injector.MutateDecoded(x.request.Pod, namespace)
	if err != nil {
		return fault, err
	}
	for _, warning := range mutation.Report.Warnings {
		x.warn(warning)
	}
	if len(mutation.Patch) > 0 {
		err = wire.EncodePatch(&x.patch, mutation.Patch)
	}
	return resultOf(&mutation), err
}

// patience leaves half of the time that the API server says it will wait, so that our waiting never fails the call.
func patience(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(strings.TrimPrefix(r.URL.RawQuery, "timeout="))
	if err != nil {
		return maxPatience
	}
	return min(timeout/2, maxPatience)
}

// giveUp turns any failure into an admission with no patch.
func (h *Handler) giveUp(x *exchange, err error) result {
	x.patch.Reset()
	x.request.UID = cmp.Or(x.request.UID, wire.UID(x.body.Bytes()))
	x.warn("admitted unchanged: " + err.Error())
	log := h.Log.WithValues("namespace", x.request.Namespace, "pod", x.podName())
	switch {
	case x.request.UID == "":
		log.V(1).Info("Got a request that is not an AdmissionReview", "cause", x.warnings[len(x.warnings)-1])
		return skipped
	case errors.Is(err, injector.ErrInvalid):
		// The API server's validation comes next, and tells the user more than we can.
		return skipped
	case errors.Is(err, injector.ErrLimit):
		log.Info("Admitted a pod unchanged", "cause", x.warnings[len(x.warnings)-1])
		return limit
	}
	if panicked, found := errors.AsType[*panicError](err); found {
		log = log.WithValues("stack", string(panicked.stack))
	}
	log.Error(errors.New(x.warnings[len(x.warnings)-1]), "Admitted a pod unchanged after a fault")
	return fault
}

func (x *exchange) podName() string {
	if x.request.Pod == nil {
		return ""
	}
	return plaintext.Truncate(cmp.Or(x.request.Pod.Name, x.request.Pod.GenerateName), maxWarningBytes)
}

type panicError struct {
	cause string
	stack []byte
}

func (e *panicError) Error() string { return "internal error: " + e.cause }
