package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"podprelude.io/podprelude/injector/hints"
)

const (
	// defaultRecheck is the pause that a bare "true" asks for.
	defaultRecheck = 10 * time.Second
	// maxNames is as many containers as the injector accepts in a pod.
	maxNames = 1000
)

// Each parser leaves the setting as it was when the value is bad.
var parsers = map[string]func(s *Settings, value string) error{
	InjectKey: func(s *Settings, value string) error {
		return choose(&s.Inject, switched(value, Enabled, Disabled), Enabled, Audit, Disabled)
	},
	MeshKey: func(s *Settings, value string) error {
		return choose(&s.Mesh, switched(value, MeshFirst, MeshKeep), MeshFirst, MeshKeep)
	},
	PrecheckModeKey: func(s *Settings, value string) error {
		return choose(&s.PrecheckMode, value, Hold, Background)
	},
	OnFailureKey: func(s *Settings, value string) error {
		return choose(&s.OnFailure, value, Report, Stop)
	},
	PrecheckTimeoutKey: func(s *Settings, value string) error {
		return parseDuration(&s.PrecheckTimeout, value, "none")
	},
	PrecheckRecheckKey: func(s *Settings, value string) error {
		return parseDuration(&s.PrecheckRecheck, switched(value, defaultRecheck.String(), "off"), "off")
	},
	MeshAfterKey:           parseMeshAfter,
	PrechecksKey:           parsePrechecks,
	PrecheckEntrypointsKey: parseEntrypoints,
	GraceKey:               parseGrace,
}

func normalize(value string) string {
	return strings.ToLower(strings.TrimSpace(value))
}

func isOff(normalized string) bool {
	return normalized == "false" || normalized == "off"
}

// switched turns true and false into a setting's own words for them.
func switched[T ~string](value string, on, off T) string {
	switch normalized := normalize(value); {
	case normalized == "true" || normalized == "on":
		return string(on)
	case isOff(normalized):
		return string(off)
	}
	return value
}

func badValue(value, allowed string) error {
	return fmt.Errorf("%.60q is not allowed; use %s", value, allowed)
}

func choose[T ~string](target *T, value string, allowed ...T) error {
	if choice := T(normalize(value)); slices.Contains(allowed, choice) {
		*target = choice
		return nil
	}
	words := make([]string, len(allowed))
	for i, word := range allowed {
		words[i] = string(word)
	}
	last := len(words) - 1
	return badValue(value, strings.Join(words[:last], ", ")+" or "+words[last])
}

func parseDuration(target *time.Duration, value, unset string) error {
	text := strings.Join(strings.Fields(normalize(value)), "")
	if text == "none" || text == "never" || isOff(text) {
		*target = 0
		return nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return badValue(value, "a duration such as 30s or 2m, or "+unset)
	}
	*target = d
	return nil
}

func isContainerName(name string) bool {
	return len(validation.IsDNS1123Label(name)) == 0
}

// An empty value undoes an inherited one.
func parseMeshAfter(s *Settings, value string) error {
	name := normalize(value)
	if name != "" && !isContainerName(name) {
		return badValue(value, "the name of one init container")
	}
	s.MeshAfter = name
	return nil
}

func parsePrechecks(s *Settings, value string) error {
	text := normalize(switched(value, "auto", "none"))
	if text == "auto" || text == "none" {
		s.Prechecks = Selection{Auto: text == "auto"}
		return nil
	}
	var names []string
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 || len(names) > maxNames || slices.ContainsFunc(names, func(name string) bool { return !isContainerName(name) }) {
		return badValue(value, "auto, none, or init containers' names with commas between them")
	}
	slices.Sort(names)
	s.Prechecks = Selection{Names: slices.Compact(names)}
	return nil
}

func parseEntrypoints(s *Settings, value string) error {
	const allowed = `JSON that gives each container's ENTRYPOINT, such as {"wait-for-db":["wait4x"]}`
	var given map[string][]string
	if err := json.Unmarshal([]byte(value), &given); err != nil {
		return badValue(value, allowed)
	}
	merged := map[string][]string{}
	maps.Copy(merged, s.PrecheckEntrypoints)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		entrypoint := given[name]
		if !isContainerName(normalize(name)) || len(entrypoint) == 0 || entrypoint[0] == "" {
			return badValue(value, allowed)
		}
		merged[normalize(name)] = entrypoint
	}
	s.PrecheckEntrypoints = merged
	return nil
}

// Each class is a setting of its own, so one bad entry doesn't cost the others.
func parseGrace(s *Settings, value string) error {
	given, err := hints.Parse(value)
	merged := hints.Grace{}
	maps.Copy(merged, s.Grace)
	maps.Copy(merged, given)
	s.Grace = merged
	return err
}
