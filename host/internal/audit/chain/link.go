// Package chain keeps JSON objects in a file, one a line, each tied to the one before by a
// hash. Several processes can append to one file, and it can be rotated under them.
package chain

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strconv"
)

// Opening starts every record, in every format.
const Opening = `{"format":`

// MaxLine bounds a record, for writers and readers alike.
const MaxLine = 512 << 20

// A line ends with these members, in this order. They come last so that the bulk of a
// record can be hashed before the file is locked, and the head read without parsing JSON.
const (
	firstMember = `,"first":true`
	seqKey      = `,"seq":`
	prevKey     = `,"prev":"`
	hashKey     = `","hash":"`
	closing     = `"}`

	hexSize = 2 * sha256.Size
	// unhashed is the end of a line that its hash leaves out: the member "hash" and the brace.
	unhashed = len(hashKey) - len(`"`) + hexSize + len(closing)
	// trailerSize is room for all of the members and a line end.
	trailerSize = 256
)

// A link is a record's place in the chain. The zero link comes before the first record.
type link struct {
	seq        uint64
	prev, hash [sha256.Size]byte
	// first marks the record that began a file. Without it, a rotated log could not be
	// told from one whose first lines were removed.
	first bool
}

// seal ends an open object as the record after l. sum has hashed the object so far.
func (l link) seal(object []byte, sum hash.Hash, first bool) []byte {
	hashed := len(object)
	if first {
		object = append(object, firstMember...)
	}
	object = strconv.AppendUint(append(object, seqKey...), l.seq+1, 10)
	object = hex.AppendEncode(append(object, prevKey...), l.hash[:])
	object = append(object, hashKey...)
	sum.Write(object[hashed : len(object)-len(hashKey)+len(`"`)])
	object = hex.AppendEncode(object, sum.Sum(l.hash[:0]))
	return append(append(object, closing...), '\n')
}

// parseLink reads the end of a line, which has no line end.
func parseLink(line []byte) (l link, ok bool) {
	line, ok = bytes.CutSuffix(line, []byte(closing))
	if !ok || !cutHash(&line, hashKey, &l.hash) || !cutHash(&line, prevKey, &l.prev) {
		return link{}, false
	}
	rest := bytes.TrimRight(line, "0123456789")
	seq, err := strconv.ParseUint(string(line[len(rest):]), 10, 63)
	if rest, ok = bytes.CutSuffix(rest, []byte(seqKey)); !ok || err != nil || seq == 0 {
		return link{}, false
	}
	l.seq, l.first = seq, bytes.HasSuffix(rest, []byte(firstMember))
	return l, true
}

func cutHash(line *[]byte, key string, into *[sha256.Size]byte) bool {
	start := len(*line) - hexSize
	if start < 0 {
		return false
	}
	_, err := hex.Decode(into[:], (*line)[start:])
	rest, found := bytes.CutSuffix((*line)[:start], []byte(key))
	*line = rest
	return found && err == nil
}

// seals reports whether l, which was parsed from line, holds that line's hash.
func (l link) seals(line []byte) bool {
	return sha256.Sum256(line[:len(line)-unhashed]) == l.hash
}

func trimLineEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}
