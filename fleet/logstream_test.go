package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestLongLineComesInWholeCharacters(t *testing.T) {
	long := strings.Repeat("日本語", 30_000)
	var joined strings.Builder
	err := readLines(strings.NewReader("2026-01-02T03:04:05.6Z "+long+"\n2026-01-02T03:04:06Z next\n"), true, func(at time.Time, text string, partial bool) {
		if at.IsZero() || !utf8.ValidString(text) || len(text) > maxLogLine+utf8.UTFMax {
			t.Errorf("got a piece of %d bytes at %v", len(text), at)
		}
		if joined.WriteString(text); !partial {
			joined.WriteString("\n")
		}
	})
	if err != nil || joined.String() != long+"\nnext\n" {
		t.Errorf("got %d bytes, %v", joined.Len(), err)
	}
}

// However a log is cut and resumed, each line is delivered once, even if times repeat or are a little out of order.
func TestResumingDeliversEachLineOnce(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var times []time.Time
		var want, got []string
		clock := time.Unix(1_700_000_000, 0)
		for i := range 60 {
			clock = clock.Add(time.Duration(random.IntN(3)) * 300 * time.Millisecond)
			times = append(times, clock.Add(-time.Duration(random.IntN(2))*time.Millisecond))
			want = append(want, fmt.Sprint("line ", i))
		}
		var c cursor
		for _, final := range append(slices.Repeat([]bool{false}, 8), true) {
			var served strings.Builder
			for i, at := range times {
				if !at.Before(c.since()) {
					fmt.Fprintln(&served, at.Format(time.RFC3339Nano), want[i])
				}
			}
			received := served.String()
			if !final {
				received = received[:random.IntN(len(received))]
			}
			isNew := c.resume()
			_ = readLines(strings.NewReader(received), final, func(at time.Time, text string, _ bool) {
				if isNew(at, text) {
					got = append(got, text)
				}
			})
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}
