// Command chess is a plugin that does what a template cannot: it checks a position, counts
// its material and draws it.
package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/promptcell/promptcell/sdk"
)

func init() { sdk.Register(analyzePosition()) }

func main() {}

func analyzePosition() sdk.Prompt {
	// What is made here is in the snapshot, so no call pays for it.
	art := newArtwork()
	return sdk.Prompt{
		Name:        "analyze_position",
		Title:       "Analyse a chess position",
		Description: "Assess a position and find a plan, with its material counted and a picture of the board",
		Tags:        []string{"chess"},
		Arguments: []sdk.Argument{
			{Name: "fen", Description: "The position in Forsyth-Edwards Notation", Required: true, MaxLength: 200, Suggestions: []string{startingFEN}},
			{Name: "perspective", Description: "The side to advise; by default, the side to move", Enum: []string{"white", "black"}},
		},
		Render: func(call *sdk.Call, result *sdk.Result) error {
			p, err := parseFEN(call.String("fen"))
			if err != nil {
				return sdk.Reject("fen", "is not a valid position: %v", err)
			}
			viewer := p.toMove
			if call.Has("perspective") {
				viewer = side(call.String("perspective") == "black")
			}
			picture, err := art.draw(p, viewer)
			if err != nil {
				return err
			}
			result.Description = fmt.Sprintf("%s to move. %s", p.toMove, p.balance())
			result.User(sdk.Text(request(p, viewer)), sdk.Image(picture, "image/png"))
			return nil
		},
	}
}

func request(p *position, viewer side) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Analyse this chess position for %s. The picture shows the board from that side.\n\n", viewer)
	fmt.Fprintf(&text, "FEN: %s\n%s to move", p.fen, p.toMove)
	if p.checks(p.toMove) > 0 {
		text.WriteString(", and in check")
	}
	text.WriteString(".\n")
	for _, s := range []side{white, black} {
		fmt.Fprintf(&text, "%s (%d points): %s. Castling rights: %s.\n", s, p.material(s), p.pieceList(s), cmp.Or(p.castlingOf(s), "none"))
	}
	if p.enPassant != "-" {
		fmt.Fprintf(&text, "En passant square: %s.\n", p.enPassant)
	}
	text.WriteString(p.balance() + `

These facts were computed from the FEN; rely on them. Then:
1. List the checks, captures and threats that each side has.
2. Weigh king safety, piece activity and pawn structure, and say who stands better.
3. Give up to three candidate moves for the side to move, each with its likely reply.
4. Recommend a plan for ` + viewer.String() + ` for the next few moves.`)
	return text.String()
}
