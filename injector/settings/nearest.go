package settings

import (
	"maps"
	"slices"
	"strings"
)

// The API server's limit on an annotation's name. It bounds the cost of comparing a key.
const maxKeyLength = len(Prefix) + 63

// nearestKey gives the setting that a mistyped key most likely meant.
func nearestKey(key string) string {
	key = strings.ToLower(key[:min(len(key), maxKeyLength)])
	candidates := append(slices.Sorted(maps.Keys(parsers)), AbortKey)
	return slices.MinFunc(candidates, func(a, b string) int {
		return editDistance(key, a) - editDistance(key, b)
	})
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
