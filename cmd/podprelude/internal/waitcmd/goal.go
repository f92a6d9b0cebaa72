package waitcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"podprelude.io/podprelude/cmd/podprelude/internal/cli"
	"podprelude.io/podprelude/cmd/podprelude/internal/progress"
	"podprelude.io/podprelude/fleet"
	"podprelude.io/podprelude/status"
)

// goal is what one argument waits for.
type goal struct {
	query fleet.Query
	// toEnd means that Ready isn't enough.
	toEnd bool
}

func (g goal) metBy(state status.State) bool {
	return state == status.Succeeded || state == status.Ready && !g.toEnd
}

func (g goal) String() string {
	if g.query.Name == "" {
		return "pods with labels " + g.query.Selector
	}
	return progress.Name(g.query.Kind, g.query.Name)
}

func (o *options) goals(args []string) ([]goal, error) {
	until := strings.ToLower(o.until)
	if !slices.Contains([]string{"", "ready", "succeeded"}, until) {
		return nil, fmt.Errorf("--for %q: use ready or succeeded", o.until)
	}
	queries, err := o.queries(args)
	if err != nil {
		return nil, err
	}
	var goals []goal
	for _, query := range queries {
		g := goal{query: query, toEnd: until == "succeeded" || until == "" && query.Kind == fleet.Job}
		if g.toEnd && query.Kind != fleet.Pod && query.Kind != fleet.Job {
			return nil, fmt.Errorf("--for succeeded: %s never ends; only a pod or a Job does", g)
		}
		if !slices.Contains(goals, g) {
			goals = append(goals, g)
		}
	}
	return goals, nil
}

func (o *options) queries(args []string) ([]fleet.Query, error) {
	// As in kubectl, a kind may come first by itself. Alone it is a pod's name.
	kind := fleet.Pod
	if len(args) > 1 || len(args) == 1 && o.selector != "" {
		if first, found := cli.KindNamed(args[0]); found {
			kind, args = first, args[1:]
		}
	}
	switch {
	case strings.TrimSpace(o.selector) == "" && len(args) == 0:
		return nil, errors.New("say what to wait for: POD, KIND/NAME or -l SELECTOR")
	case o.selector != "" && len(args) > 0:
		return nil, errors.New("give names or -l, not both")
	case o.selector != "" && kind != fleet.Pod:
		return nil, fmt.Errorf("-l selects pods; give a %s by name", kind)
	case o.selector != "":
		return []fleet.Query{{Kind: fleet.Pod, Selector: o.selector, AllNamespaces: o.allNamespaces}}, nil
	case o.allNamespaces:
		return nil, errors.New("-A goes with -l; a name is in one namespace")
	}
	var queries []fleet.Query
	for _, arg := range args {
		query := fleet.Query{Kind: kind, Name: arg}
		if prefix, name, qualified := strings.Cut(arg, "/"); qualified {
			named, found := cli.KindNamed(prefix)
			if !found {
				return nil, fmt.Errorf("%q: the kind must be pod, job, deployment, statefulset or daemonset", arg)
			}
			query = fleet.Query{Kind: named, Name: name}
		}
		if query.Name == "" {
			return nil, fmt.Errorf("%q: the name is missing", arg)
		}
		queries = append(queries, query)
	}
	return queries, nil
}
