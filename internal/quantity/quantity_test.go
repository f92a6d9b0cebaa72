package quantity

import (
	"strings"
	"testing"
)

func TestIsHuge(t *testing.T) {
	longest := strings.Repeat("1", 99)
	for text, want := range map[string]bool{
		"": false, "100m": false, "8Ei": false, "1E": false, "1e99": false, "1e-0099": false, `"` + longest + `"`: false,
		"1e100": true, `"1E+0100"`: true, `" 1e-999999999 "`: true, "1e99999999999999999999": true, longest + "1": true,
	} {
		if got := IsHuge([]byte(text)); got != want {
			t.Errorf("IsHuge(%q) = %t", text, got)
		}
	}
}
