// Package spell finds the name that someone probably meant.
package spell

import (
	"strconv"
	"strings"
)

// longestName bounds the quadratic comparison; no valid name is longer.
const longestName = 128

// Hint returns ` (did you mean "name"?)` for the candidate nearest to word,
// or nothing when none is near.
func Hint(word string, candidates []string) string {
	if len(word) > 4*longestName {
		return ""
	}
	typed := fold(word)
	best, bound := "", max(1, (len(typed)+1)/3)+1
	for _, candidate := range candidates {
		other := fold(candidate)
		if max(len(other)-len(typed), len(typed)-len(other)) >= bound {
			continue
		}
		if d := distance(typed, other); d < bound {
			best, bound = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return " (did you mean " + strconv.Quote(best) + "?)"
}

func fold(name string) []rune {
	return []rune(strings.ReplaceAll(strings.ToLower(name), "-", "_"))
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	width := len(b) + 1
	rows := make([]int, 3*width)
	older, last, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
