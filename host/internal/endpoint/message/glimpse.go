package message

import (
	"bytes"
	"cmp"
	"regexp"
)

// EndSize is how much of each end of a message Glimpse looks at.
const EndSize = 1024

// lastMembers matches the members with plain values that end a message.
var lastMembers = regexp.MustCompile(`(?:,\s*"\w+"\s*:\s*(?:[-+.\w]+|"(?:[^"\\]|\\.)*")\s*)+}\s*$`)

// Glimpse returns what the two ends of a message that cannot be read whole say of it, without
// arguments. Clients put the ID before or after the params, and one that does not get it back
// waits for its answer for ever.
func Glimpse(head, tail []byte) *Message {
	head = bytes.TrimPrefix(head[:min(len(head), EndSize)], []byte(byteOrderMark))
	// The head may end within a number, which would pass for another ID.
	m := (&scanner{data: bytes.TrimRight(head, "0123456789")}).message()
	if members := lastMembers.Find(tail[max(0, len(tail)-EndSize):]); members != nil {
		end := (&scanner{data: append([]byte{'{'}, members[1:]...)}).message()
		m.ID, m.Method = cmp.Or(end.ID, m.ID), cmp.Or(end.Method, m.Method)
	}
	m.Arguments, m.ForSDK, m.Err = nil, nil, nil
	return m
}
