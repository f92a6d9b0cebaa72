package record

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextKeepsBothEndsOfALongMessage(t *testing.T) {
	got := Text("ErrImagePull:\n" + strings.Repeat("é", 5000) + ": not found.")
	if len(got) > maxMessage || !utf8.ValidString(got) || !strings.HasPrefix(got, "ErrImagePull: é") || !strings.HasSuffix(got, "é: not found.") {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}
