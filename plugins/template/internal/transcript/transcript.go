// Package transcript turns what a text prompt writes into messages. It keeps the prompt's
// own text apart from inserted values, and has no marker that a value could imitate.
package transcript

import (
	"strings"
	"unicode"

	"github.com/promptcell/promptcell/sdk"
)

// Edges counts the bytes of the prompt's own white space at the two ends of a text.
// Both cover all of a text that is nothing else.
type Edges struct{ Lead, Trail int }

// OwnEdges returns the edges of a text that is all the prompt's own.
func OwnEdges(text string) Edges {
	return Edges{
		Lead:  len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace)),
		Trail: len(text) - len(strings.TrimRightFunc(text, unicode.IsSpace)),
	}
}

// Text gathers pieces and copies them once, at the end. The zero value is empty.
type Text struct {
	pieces []string
	joined int // how many of the first pieces are the result of joining small ones
	size   int
	edges  Edges
}

// Write adds a piece. An inserted value has zero edges.
func (t *Text) Write(piece string, edges Edges) {
	if piece == "" {
		return
	}
	if t.edges.Lead == t.size {
		t.edges.Lead += edges.Lead
	}
	if edges.Trail < len(piece) {
		t.edges.Trail = 0
	}
	t.edges.Trail += edges.Trail
	t.size += len(piece)
	if t.pieces == nil {
		t.pieces = make([]string, 0, 16)
	}
	t.pieces = append(t.pieces, piece)
	// A long loop would otherwise spend more on the list than on the text.
	const mostLoose = 1024
	if len(t.pieces)-t.joined > mostLoose {
		run := strings.Join(t.pieces[t.joined:], "")
		clear(t.pieces[t.joined:])
		t.pieces = append(t.pieces[:t.joined], run)
		t.joined++
	}
}

// Len returns the size so far, in bytes.
func (t *Text) Len() int { return t.size }

// Take returns the text and its edges, and empties t.
func (t *Text) Take() (string, Edges) {
	text, edges := strings.Join(t.pieces, ""), t.edges
	clear(t.pieces)
	*t = Text{pieces: t.pieces[:0]}
	return text, edges
}

// Transcript is the messages so far and the text of the current one.
type Transcript struct {
	Text
	role     sdk.Role
	messages []sdk.Message
}

// Switch ends the current message. The text that follows has that role.
func (t *Transcript) Switch(role sdk.Role) {
	t.end()
	t.role = role
}

// Attach ends the current message and adds one with the same role.
func (t *Transcript) Attach(content sdk.Content) {
	t.end()
	t.add(content)
}

// Messages ends the current message and returns them all.
func (t *Transcript) Messages() []sdk.Message {
	t.end()
	return t.messages
}

func (t *Transcript) end() {
	if text, edges := t.Take(); edges.Lead+edges.Trail < len(text) {
		t.add(sdk.Text(text[edges.Lead : len(text)-edges.Trail]))
	}
}

func (t *Transcript) add(content sdk.Content) {
	if t.role == "" {
		t.role = sdk.User
	}
	t.messages = append(t.messages, sdk.Message{Role: t.role, Content: content})
}
