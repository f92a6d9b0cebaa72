package render

import (
	"strings"

	"podprelude.io/podprelude/injector/report"
)

// notes says why each container was changed or skipped.
func (s Style) notes(out *strings.Builder, r report.Report) {
	changed := "Changed"
	if r.Audit {
		changed = "Would change"
	}
	for _, note := range r.Changed {
		s.labelled(out, green, changed, note.String())
	}
	for _, note := range r.Skipped {
		s.labelled(out, cyan, "Skipped", note.String())
	}
}
