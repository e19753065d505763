package jinja

import (
	"slices"
	"strings"
)

// sortFilter takes several attributes with commas between them.
func sortFilter(c *Call, v Value) Value {
	args := c.Bind(0, "reverse", "case_sensitive", "attribute")
	paths := args[2:]
	if names, isText := args[2].AsString(); isText {
		paths = stringList(strings.Split(strings.ReplaceAll(names, " ", ""), ",")).Iter()
	}
	columns := make([][]Value, len(paths))
	for i, path := range paths {
		columns[i] = c.sortKeys(c.attributes(v, path), args[1].IsTrue())
	}
	all, sign := v.Iter(), 1
	if args[0].IsTrue() {
		sign = -1
	}
	places := make([]int, len(all))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places, func(i, j int) int {
		for _, keys := range columns {
			if result := order(c.at, keys[i], keys[j]); result != 0 {
				return sign * result
			}
		}
		return i - j
	})
	sorted := make([]Value, len(all))
	for i, at := range places {
		sorted[i] = all[at]
	}
	return list(sorted)
}

func (c *Call) sortKeys(values []Value, caseSensitive bool) []Value {
	keys := slices.Clone(values)
	for i, key := range keys {
		if !isPresent(key) {
			c.Fail("found an item that lacks the attribute; check its spelling")
		} else if key.IsUndefined() {
			c.Fail("cannot order an absent value; leave those out with select")
		}
		if text, isText := key.AsString(); isText && !caseSensitive {
			keys[i] = str(strings.ToLower(text))
		}
	}
	return keys
}

// dictsortFilter sorts the pairs itself: the library's turns every key into text.
func dictsortFilter(c *Call, m Value) Value {
	args := c.Bind(0, "case_sensitive", "by", "reverse")
	by := slices.Index([]string{"key", "value"}, textOr(args[1], "key"))
	if by < 0 {
		c.Fail(`sorts by "key" or by "value"`)
	}
	c.args, c.keywords = []Value{args[2], args[0], integer(int64(by))}, nil
	return sortFilter(c, c.pairs(m))
}

// uniqueFilter tells 1 from "1", which the library's does not.
func uniqueFilter(c *Call, v Value) Value {
	args := c.Bind(0, "case_sensitive", "attribute")
	all, seen := v.Iter(), map[[2]string]bool{}
	var kept []Value
	for i, key := range c.attributes(v, args[1]) {
		text, isText := key.AsString()
		if !isText {
			text = strings.TrimSuffix(printable(c.at, key), ".0")
		} else if !args[0].IsTrue() {
			text = strings.ToLower(text)
		}
		if identity := [2]string{describe(key), text}; !seen[identity] {
			seen[identity], kept = true, append(kept, all[i])
		}
	}
	return list(kept)
}
