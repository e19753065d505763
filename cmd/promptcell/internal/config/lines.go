package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// address names a value by the keys and list indices that lead to it. The top level is "".
type address string

func (a address) key(name string) address { return a + "." + address(strconv.Quote(name)) }
func (a address) item(i int) address      { return a + "#" + address(strconv.Itoa(i)) }

// isPrompt reports whether the address is that of a [prompts.NAME] table.
func (a address) isPrompt() bool {
	_, name, found := strings.Cut(string(a), string(address("").key("prompts"))+".")
	_, err := strconv.Unquote(name)
	return found && err == nil
}

// locator finds the line of each key, which decoding does not keep. Entries of a list of
// tables repeat their keys, so nothing less than the parser tells them apart.
type locator struct {
	breaks []int // offsets of the line breaks
	lineOf map[address]int
	items  map[address]int // the length so far of each list of tables
}

func locateKeys(document []byte) map[address]int {
	l := locator{lineOf: map[address]int{}, items: map[address]int{}}
	for offset, b := range document {
		if b == '\n' {
			l.breaks = append(l.breaks, offset)
		}
	}
	var parser unstable.Parser
	var section address
	for parser.Reset(document); parser.NextExpression(); {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			l.pair(section, expression)
		} else {
			section = l.follow("", expression)
		}
	}
	return l.lineOf
}

// follow notes each part of a dotted key and returns the address at its end.
func (l *locator) follow(at address, expression *unstable.Node) address {
	for parts := expression.Key(); parts.Next(); {
		at = at.key(string(parts.Node().Data))
		l.note(at, parts.Node())
		if parts.IsLast() && expression.Kind == unstable.ArrayTable {
			l.items[at]++
		}
		if length := l.items[at]; length > 0 {
			at = at.item(length - 1)
			l.note(at, parts.Node())
		}
	}
	return at
}

func (l *locator) pair(section address, pair *unstable.Node) {
	l.value(l.follow(section, pair), pair.Value())
}

func (l *locator) value(at address, value *unstable.Node) {
	for i, children := 0, value.Children(); children.Next(); i++ {
		child := children.Node()
		if value.Kind == unstable.InlineTable {
			l.pair(at, child)
		} else if child.Kind == unstable.InlineTable {
			l.note(at.item(i), child)
			l.value(at.item(i), child)
		}
	}
}

func (l *locator) note(at address, node *unstable.Node) {
	if l.lineOf[at] == 0 {
		before, _ := slices.BinarySearch(l.breaks, int(node.Raw.Offset))
		l.lineOf[at] = before + 1
	}
}
