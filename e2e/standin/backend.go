//go:build e2e && linux

package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// meshHeader stands in for a client certificate: only the proxy adds it.
const meshHeader = "Standin-Mesh"

// newBackend serves flags at /ROUTE/NAME. PUT raises one, DELETE lowers it, and GET says when it was raised, or fails.
// A flag is a dependency that is up, or an app that has started.
//
// The route "meshed" refuses callers that bypass the mesh, "direct" refuses those that don't, and "open" takes both.
func newBackend() http.Handler {
	var raised sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("/{route}/{name}", func(w http.ResponseWriter, r *http.Request) {
		route, name, meshed := r.PathValue("route"), r.PathValue("name"), r.Header.Get(meshHeader) != ""
		switch {
		case route == "meshed" && !meshed:
			http.Error(w, "the caller bypassed the mesh", http.StatusForbidden)
		case route == "direct" && meshed:
			http.Error(w, "the caller came through the mesh", http.StatusForbidden)
		case r.Method == http.MethodPut:
			raised.LoadOrStore(name, time.Now().Format(time.RFC3339Nano))
		case r.Method == http.MethodDelete:
			raised.Delete(name)
		default:
			since, up := raised.Load(name)
			if !up {
				http.Error(w, "the dependency is down", http.StatusServiceUnavailable)
				return
			}
			_, _ = fmt.Fprint(w, since)
		}
	})
	return mux
}
