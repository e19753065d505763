package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
)

// Sizes in pixels.
const (
	squareSize = 48
	margin     = 22
	boardSize  = 8*squareSize + 2*margin
)

// artwork holds every square and coordinate ready drawn, so a call only copies and compresses.
type artwork struct {
	palette color.Palette
	squares map[squareLook]*image.Paletted
	labels  map[byte]*image.Paletted
}

type squareLook struct {
	piece byte // zero for none
	dark  bool
}

// shade is red, green and blue, from 0 to 255.
type shade [3]float64

func (s shade) mix(other shade, share float64) shade {
	for i := range s {
		s[i] += (other[i] - s[i]) * share
	}
	return s
}

func (s shade) color() color.RGBA { return color.RGBA{uint8(s[0]), uint8(s[1]), uint8(s[2]), 255} }

type theme struct{ light, dark, ink, paper, coal shade }

func newArtwork() *artwork {
	t := theme{light: shade{238, 220, 186}, dark: shade{178, 138, 102}, ink: shade{20, 20, 20}, paper: shade{255, 255, 255}}
	t.coal = t.ink.mix(t.paper, 1.0/6)
	a := &artwork{squares: map[squareLook]*image.Paletted{}, labels: map[byte]*image.Paletted{}}
	// The first colour is the margin's. With more than 16, the encoder copies whole rows
	// rather than packing each pixel, which is twice as fast.
	for step := range 13 {
		a.palette = append(a.palette, t.paper.mix(t.ink, float64(step)/12).color())
	}
	for step := range 4 {
		a.palette = append(a.palette, t.light.mix(t.ink, float64(step)/4).color(), t.dark.mix(t.ink, float64(step)/4).color())
	}
	grounds := map[bool]shade{false: t.light, true: t.dark}
	for dark, ground := range grounds {
		a.squares[squareLook{0, dark}] = a.paint(figure{}.trace(squareSize), squareSize, inks{ground})
	}
	for _, kind := range []byte(kinds) {
		pixels := pieceFigure(kind).trace(squareSize)
		for dark, ground := range grounds {
			a.squares[squareLook{white.own(kind), dark}] = a.paint(pixels, squareSize, inks{ground, t.paper, t.ink, t.ink})
			a.squares[squareLook{black.own(kind), dark}] = a.paint(pixels, squareSize, inks{ground, t.coal, t.ink, t.paper})
		}
	}
	for _, character := range []byte("abcdefgh12345678") {
		a.labels[character] = a.paint(figure{details: glyph(character)}.trace(margin), margin, inks{t.paper, t.ink, t.ink, t.coal})
	}
	return a
}

// inks are the shades of a figure's ground, fill, outline and details.
type inks [4]shade

// pixel says whether it is filled, and how much of it an outline and a detail cover.
type pixel struct{ filled, outline, detail float64 }

func (f figure) trace(size int) []pixel {
	const lineWidth = 1.5 // pixels
	scale := 100 / float64(size)
	cover := func(distance float64) float64 { return clamp((lineWidth+1)/2 - distance/scale) }
	pixels := make([]pixel, size*size)
	for i := range pixels {
		p, q := &pixels[i], point{(float64(i%size) + 0.5) * scale, (float64(i/size) + 0.5) * scale}
		for _, part := range f.parts {
			distance, inside := part.measure(q)
			if inside {
				*p = pixel{filled: 1}
			}
			p.outline += (1 - p.outline) * cover(distance)
		}
		for _, line := range f.details {
			distance, _ := line.measure(q)
			p.detail += (1 - p.detail) * cover(distance)
		}
	}
	return pixels
}

func (a *artwork) paint(pixels []pixel, size int, with inks) *image.Paletted {
	tile := image.NewPaletted(image.Rect(0, 0, size, size), a.palette)
	for i, p := range pixels {
		if i > 0 && p == pixels[i-1] {
			tile.Pix[i] = tile.Pix[i-1]
			continue
		}
		tile.Pix[i] = uint8(a.palette.Index(with[0].mix(with[1], p.filled).mix(with[2], p.outline).mix(with[3], p.detail).color()))
	}
	return tile
}

// draw returns a PNG of the board with the viewer's side at the bottom.
func (a *artwork) draw(p *position, viewer side) ([]byte, error) {
	board := image.NewPaletted(image.Rect(0, 0, boardSize, boardSize), a.palette)
	const centred, far = (squareSize - margin) / 2, boardSize - margin
	for row := range 8 {
		for column := range 8 {
			q, x, y := square{column, 7 - row}, margin+column*squareSize, margin+row*squareSize
			if viewer == black {
				q = square{7 - column, row}
			}
			stamp(board, a.squares[squareLook{p.at(q), q.isDark()}], x, y)
			if column == 0 {
				stamp(board, a.labels[q.String()[1]], 0, y+centred)
			}
			if row == 7 {
				stamp(board, a.labels[q.String()[0]], x+centred, far)
			}
		}
	}
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, board)
	return out.Bytes(), err
}

func stamp(board, tile *image.Paletted, x, y int) {
	for row := range tile.Rect.Dy() {
		copy(board.Pix[board.PixOffset(x, y+row):], tile.Pix[row*tile.Stride:][:tile.Stride])
	}
}
