package fleet

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
)

// Kind is a kind of object that has a verdict.
type Kind string

// The kinds.
const (
	Pod         Kind = "Pod"
	Job         Kind = "Job"
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
)

// Kinds that are read only to judge the others.
const (
	replicaSet Kind = "ReplicaSet"
	event      Kind = "Event"
)

// Query selects what to read. The zero value is every pod in each cluster's namespace.
type Query struct {
	// Kind defaults to Pod. The other kinds need a Name, and one namespace.
	Kind Kind
	Name string
	// Selector is a label selector in kubectl's syntax.
	Selector      string
	AllNamespaces bool
	// AlwaysEvents reads events even while everything is healthy, as a timeline needs.
	AlwaysEvents bool

	// known is an object that was seen to exist, so that its absence is a deletion.
	known object
}

func (q Query) checked() (Query, error) {
	switch q.Kind {
	case "", Pod:
		q.Kind = Pod
	case Job, Deployment, StatefulSet, DaemonSet:
		if q.Name == "" || q.AllNamespaces {
			return q, fmt.Errorf("a query for a %s needs its name and one namespace", q.Kind)
		}
	default:
		return q, fmt.Errorf("kind %q has no verdict; use Pod, Job, Deployment, StatefulSet or DaemonSet", q.Kind)
	}
	if problems := rest.IsValidPathSegmentName(q.Name); len(problems) > 0 {
		return q, fmt.Errorf("name %q %s", q.Name, strings.Join(problems, " and "))
	}
	if _, err := labels.Parse(q.Selector); err != nil {
		return q, fmt.Errorf("selector %q: %w", q.Selector, err)
	}
	return q, nil
}

func checkClusters(clusters []Cluster) error {
	if len(clusters) == 0 {
		return errors.New("no cluster is given")
	}
	seen := map[string]bool{}
	for _, cluster := range clusters {
		if seen[cluster.Name] {
			return fmt.Errorf("two clusters are named %q", cluster.Name)
		}
		seen[cluster.Name] = true
	}
	return nil
}
