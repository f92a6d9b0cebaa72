package server

import "testing"

func TestGCPercent(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 300, 4: 200, 16: 50, 1024: 20} {
		if got := gcPercent(liveMiB << 20); got != want {
			t.Errorf("with %d MiB live: got %d, want %d", liveMiB, got, want)
		}
	}
}
