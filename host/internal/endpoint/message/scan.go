package message

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/promptcell/promptcell/host/internal/model"
)

const maxDepth = 128

var errTooDeep = fmt.Errorf("the JSON is nested more than %d deep", maxDepth)

// A scanner reads JSON once, front to back. After its first error it is at the end of its data.
type scanner struct {
	data    []byte
	pos     int
	depth   int
	scratch []byte // for strings with escapes
	err     error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.pos = len(s.data)
}

func (s *scanner) expected(what string) {
	if s.pos >= len(s.data) {
		s.fail(errors.New("invalid JSON: it ends too soon"))
	} else {
		s.fail(fmt.Errorf("invalid JSON: expected %s at byte %d", what, s.pos+1))
	}
}

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if b := s.data[s.pos]; b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

func (s *scanner) take(b byte) bool {
	if s.peek() != b {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) end() {
	if s.peek(); s.pos < len(s.data) {
		s.expected("nothing more")
	}
}

// items yields before each item of the object or array that is next. The loop's body must read the item.
func (s *scanner) items(closer byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		s.pos++
		if s.depth++; s.depth > maxDepth {
			s.fail(errTooDeep)
		}
		for i := 0; s.err == nil && !s.take(closer); i++ {
			if i > 0 && !s.take(',') {
				s.expected("',' or '" + string(closer) + "'")
			} else if !yield(i) {
				return
			}
		}
		s.depth--
	}
}

// key reads a member's name, which is valid until the next string is read.
func (s *scanner) key() []byte {
	if s.peek() != '"' {
		s.expected("a name in quotes")
		return nil
	}
	key := s.text()
	if !s.take(':') {
		s.expected("':'")
	}
	return key
}

// skip passes over a value of any kind and returns it as it was written.
func (s *scanner) skip() []byte {
	first, start := s.peek(), s.pos
	switch first {
	case '"':
		s.text()
	case '{':
		for range s.items('}') {
			s.key()
			s.skip()
		}
	case '[':
		for range s.items(']') {
			s.skip()
		}
	default:
		if !s.word("true") && !s.word("false") && !s.word("null") {
			s.number()
		}
	}
	return s.data[start:s.pos]
}

func (s *scanner) word(word string) bool {
	found := s.peek() == word[0] && bytes.HasPrefix(s.data[s.pos:], []byte(word))
	if found {
		s.pos += len(word)
	}
	return found
}

func (s *scanner) number() {
	s.accept("-")
	if !s.accept("0") {
		s.digits()
	}
	if s.accept(".") {
		s.digits()
	}
	if s.accept("eE") {
		s.accept("+-")
		s.digits()
	}
}

func (s *scanner) accept(choices string) bool {
	found := s.pos < len(s.data) && strings.IndexByte(choices, s.data[s.pos]) >= 0
	if found {
		s.pos++
	}
	return found
}

func (s *scanner) digits() {
	start := s.pos
	for s.pos < len(s.data) && s.data[s.pos]-'0' <= 9 {
		s.pos++
	}
	if s.pos == start {
		s.expected("a value")
	}
}

// text reads the string that is next. The result is valid until the next string is read.
func (s *scanner) text() []byte {
	start := s.pos + 1
	rest := s.data[start:]
	for len(rest) >= 8 {
		plain := model.PlainBytes(binary.LittleEndian.Uint64(rest))
		if plain < 8 {
			rest = rest[plain:]
			break
		}
		rest = rest[8:]
	}
	for len(rest) > 0 && isPlain(rest[0]) {
		rest = rest[1:]
	}
	plain := s.data[start : len(s.data)-len(rest)]
	if len(rest) > 0 && rest[0] == '"' {
		s.pos = start + len(plain) + 1
		return plain
	}
	s.scratch, rest = unescape(append(s.scratch[:0], plain...), rest)
	if s.pos = len(s.data) - len(rest); !s.accept(`"`) {
		s.expected("text or a valid escape")
	}
	return s.scratch
}

func isPlain(b byte) bool { return b >= ' ' && b != '"' && b != '\\' }

// unescape appends a string's content to dst. It returns the rest from the closing quote, or from a mistake.
func unescape(dst, src []byte) (text, rest []byte) {
	for len(src) > 0 {
		if len(src) >= 8 {
			word := binary.LittleEndian.Uint64(src)
			dst = binary.LittleEndian.AppendUint64(dst, word)
			plain := model.PlainBytes(word)
			if plain == 8 {
				src = src[8:]
				continue
			}
			dst, src = dst[:len(dst)-8+plain], src[plain:]
		} else if isPlain(src[0]) {
			dst, src = append(dst, src[0]), src[1:]
			continue
		}
		if len(src) < 2 || src[0] != '\\' {
			break
		}
		if b := unescaped[src[1]]; b != 0 {
			dst, src = append(dst, b), src[2:]
			continue
		}
		r, size := escapedRune(src)
		if size == 0 {
			break
		}
		dst, src = utf8.AppendRune(dst, r), src[size:]
	}
	return dst, src
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escapedRune reads \uXXXX, or a pair of them. Half a pair, which JavaScript leaves when
// it cuts a string, comes out as U+FFFD.
func escapedRune(src []byte) (r rune, size int) {
	if r = codeUnit(src); r < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, codeUnit(src[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

// codeUnit is negative unless src starts with \uXXXX.
func codeUnit(src []byte) rune {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return -1
	}
	return rune(nibbles[src[2]])<<12 | rune(nibbles[src[3]])<<8 | rune(nibbles[src[4]])<<4 | rune(nibbles[src[5]])
}

// nibbles holds the value of each hexadecimal digit, and -1 for other bytes.
var nibbles = func() (table [256]int8) {
	for b := range table {
		value, err := strconv.ParseUint(string(rune(b)), 16, 4)
		if table[b] = int8(value); err != nil {
			table[b] = -1
		}
	}
	return table
}()
