package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sdk/sdktest"
)

func TestTheFactsInTheText(t *testing.T) {
	result, err := sdktest.Render(analyzePosition(), sdktest.Arguments{"fen": " r3k3/8/8/1B6/3pP3/8/8/4K2R  b Kq e3", "perspective": "white"})
	if err != nil {
		t.Fatal(err)
	}
	const want = `Analyse this chess position for White. The picture shows the board from that side.

FEN: r3k3/8/8/1B6/3pP3/8/8/4K2R b Kq e3 0 1
Black to move, and in check.
White (9 points): Ke1 Rh1 Bb5 e4. Castling rights: kingside.
Black (6 points): Ke8 Ra8 d4. Castling rights: queenside.
En passant square: e3.
White is ahead in material by 3.
`
	if got := result.Messages[0].Content.Text; !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestImpossiblePositionsAreRefused(t *testing.T) {
	prompt := analyzePosition()
	for fen, want := range map[string]string{
		"hello":                                      "6 fields",
		"4k3/8/8/8/8/8/4K3 w - - 0 1":                "7 ranks",
		"4k3/8/8/8/8/8/8/4K4 w - - 0 1":              "rank 1 has 9 squares",
		"4k3/44/8/8/8/8/8/4K3 w - - 0 1":             "rank 7 has two digits",
		"4k3/8/8/8/8/8/8/4K2é w - - 0 1":             "neither a piece",
		"4k3/8/8/8/8/8/8/4K3 white - - 0 1":          "side to move",
		"8/8/8/8/8/8/8/4K3 w - - 0 1":                "Black has 0 kings",
		"P3k3/8/8/8/8/8/8/4K3 w - - 0 1":             "a pawn stands on a8",
		"4k3/8/8/8/8/8/PPPPPPPP/B1B1K3 w - - 0 1":    "8 pawns and 1 promoted",
		"8/8/8/8/8/8/4k3/4K3 w - - 0 1":              "Black is in check",
		"4k3/3P4/8/8/8/8/8/4K3 w - - 0 1":            "Black is in check",
		"4k3/8/3N1N2/8/8/8/8/K3R3 b - - 0 1":         "3 pieces give check",
		"4k3/8/8/8/8/8/8/4K2R w Q - 0 1":             "a rook on a1",
		"r3k2r/8/8/8/8/8/8/4K3 w qk - 0 1":           "in that order",
		"4k3/8/8/8/4P3/8/8/4K3 w - e3 0 1":           "a square on rank 6",
		"4k3/8/8/8/8/8/4P3/4K3 b - e3 0 1":           "no pawn has just passed",
		"4k3/8/8/8/8/8/8/4K3 w - - -1 1":             "half-move clock",
		"4k3/8/8/8/8/8/8/4K3 w - - 0 0":              "move number",
		"4k3/4p3/8/8/8/8/3p4/K3R2B w - - 0 1":        "", // the rook is blocked, and pawns do not attack backwards
		"QQQQ4/QQQQ4/Q7/8/8/8/K5pp/6rk b - - 99 200": "",
	} {
		_, err := sdktest.Render(prompt, sdktest.Arguments{"fen": fen})
		if (err == nil) != (want == "") || (err != nil && (!strings.HasPrefix(err.Error(), `argument "fen"`) || !strings.Contains(err.Error(), want))) {
			t.Errorf("%s: got %v, want %q", fen, err, want)
		}
	}
}

func TestThePictureIsSeenFromEitherSide(t *testing.T) {
	prompt := analyzePosition()
	for perspective, whiteKing := range map[string]image.Point{"white": {0, 7}, "black": {7, 0}, "": {7, 0}} {
		result, err := sdktest.Render(prompt, sdktest.Arguments{"fen": "7k/8/8/8/8/8/8/K7 b - - 0 1", "perspective": perspective})
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(result.Messages[1].Content.Data))
		if err != nil {
			t.Fatal(err)
		}
		brightness := func(q image.Point) uint8 { // at the foot of a piece
			return color.GrayModel.Convert(picture.At(margin+q.X*squareSize+squareSize/2, margin+q.Y*squareSize+squareSize*83/100)).(color.Gray).Y
		}
		if brightness(whiteKing) < 240 || brightness(image.Pt(7, 7).Sub(whiteKing)) > 70 || brightness(image.Pt(7, 7)) < brightness(image.Pt(6, 7)) {
			t.Errorf("from %q, the kings or the light corner are misplaced", perspective)
		}
	}
}

func FuzzFEN(f *testing.F) {
	f.Add(startingFEN)
	f.Add("r3k3/8/8/1B6/3pP3/8/8/4K2R b Kq e3")
	f.Fuzz(func(t *testing.T, fen string) {
		p, err := parseFEN(fen)
		if err != nil {
			return
		}
		if again, err := parseFEN(p.fen); err != nil || *again != *p || p.material(white) > 103 || !strings.Contains(request(p, white), p.fen) {
			t.Fatalf("%q gave %+v, then %v", fen, p, err)
		}
	})
}
