package chain

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ErrBroken matches the errors that say how a log was changed.
var ErrBroken = errors.New("the chain is broken")

// Summary describes a log whose chain is whole.
type Summary struct {
	// Records is how many were checked, and First the number of the first. That is above 1
	// when the log goes on from a file that was rotated away.
	Records int
	First   uint64
	// Head is the hash of the last record, in hex.
	Head string
	// Torn lists, as "file:line", the fragments that end a file. Their calls were not answered.
	Torn []string
}

// Verify checks every record of a log and names the first that is out of place. If known
// is not empty, it is an earlier Head, which must be in the chain.
func Verify(ctx context.Context, paths []string, known string) (Summary, error) {
	var v verifier
	if known != "" {
		wanted, err := hex.DecodeString(strings.TrimPrefix(known, "sha256:"))
		if err != nil || len(wanted) != len(v.last.hash) {
			return Summary{}, fmt.Errorf("a head is %d hexadecimal digits", hexSize)
		}
		v.wanted = wanted
	}
	for line, err := range Lines(paths) {
		if err == nil {
			err = errors.Join(ctx.Err(), v.check(line))
		}
		if err != nil {
			return Summary{}, err
		}
	}
	return v.finish()
}

type verifier struct {
	Summary
	last      link
	lastPlace place
	// wanted is the known head, until it is met.
	wanted []byte
	// gap is where records are missing. Reading goes on, to tell whether they were moved.
	gap *gap
}

type gap struct {
	at       place
	from, to uint64
}

// place names a line. It keeps the line's start, for the record's ID.
type place struct {
	line  Line
	start [96]byte
}

func placeOf(line Line) place {
	p := place{line: Line{File: line.File, Number: line.Number}}
	copy(p.start[:], line.Text)
	return p
}

func (p place) broken(format string, args ...any) error {
	where := p.line.Place()
	if id := regexp.MustCompile(`"id":"([0-9a-f]+)"`).FindSubmatch(p.start[:]); id != nil {
		where += fmt.Sprintf(" (id %s)", id[1])
	}
	return fmt.Errorf("%w at %s: %s", ErrBroken, where, fmt.Sprintf(format, args...))
}

func (v *verifier) check(line Line) error {
	l, isRecord := parseLink(line.Text)
	here := placeOf(line)
	switch {
	case v.gap != nil && l.seq == v.gap.from:
		return v.gap.at.broken("the records were reordered: record %d belongs here and is at %s", l.seq, line.Place())
	case v.gap != nil:
		return nil
	case line.Torn && (v.Records > 0 || startsRecord(line.Text)):
		v.Torn = append(v.Torn, line.Place())
		return nil
	case !isRecord:
		return here.broken("the line was edited or inserted, or this is no audit log: it does not end as a record does")
	case !l.seals(line.Text):
		return here.broken("the record was edited: it does not match its hash")
	}
	if v.Records == 0 {
		if v.First = l.seq; l.first {
			v.last = link{seq: l.seq - 1, hash: l.prev}
			v.meet(l.prev)
		}
	}
	return v.follow(l, here)
}

func (v *verifier) follow(l link, here place) error {
	switch {
	case l.seq > v.last.seq+1:
		v.gap = &gap{here, v.last.seq + 1, l.seq - 1}
		return nil
	case l.seq <= v.last.seq:
		return here.broken("the record was repeated, reordered or inserted: it is number %d and follows number %d", l.seq, v.last.seq)
	case l.prev != v.last.hash && v.Records > 0:
		return v.lastPlace.broken("the record was edited and given a new hash, or the next one is from another log")
	}
	v.last, v.lastPlace = l, here
	v.Records++
	v.meet(l.hash)
	return nil
}

func (v *verifier) meet(hash [32]byte) {
	if bytes.Equal(v.wanted, hash[:]) {
		v.wanted = nil
	}
}

func (v *verifier) finish() (Summary, error) {
	switch g := v.gap; {
	case g != nil && v.Records == 0:
		return Summary{}, g.at.broken("the start of the file was removed or reordered: record %d did not begin one", g.to+1)
	case g != nil && g.from == g.to:
		return Summary{}, g.at.broken("record %d was removed from before this one", g.from)
	case g != nil:
		return Summary{}, g.at.broken("records %d to %d were removed from before this one", g.from, g.to)
	case v.wanted != nil:
		return Summary{}, fmt.Errorf("%w: no record has the head %x, so the end was cut off, the log was rewritten, or that record is in another file", ErrBroken, v.wanted)
	case v.Records > 0:
		v.Head = hex.EncodeToString(v.last.hash[:])
	}
	return v.Summary, nil
}

// startsRecord accepts any beginning of a record, and the zeros that a power cut can leave.
func startsRecord(text []byte) bool {
	text = bytes.TrimRight(text[:min(len(text), len(Opening))], "\x00")
	return strings.HasPrefix(Opening, string(text))
}
