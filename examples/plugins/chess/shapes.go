package main

import "slices"

import "math"

// point is a place on a square of 100 by 100, from its top left.
type point struct{ x, y float64 }

// path is a line through points.
type path []point

func from(x, y float64) path { return path{{x, y}} }

func (p path) to(x, y float64) path { return append(p, point{x, y}) }

// bend adds a quadratic Bézier curve that leans towards (cx, cy).
func (p path) bend(cx, cy, x, y float64) path {
	const steps = 6
	start := p[len(p)-1]
	for i := range steps {
		t := float64(i+1) / steps
		a, b, c := (1-t)*(1-t), 2*t*(1-t), t*t
		p = p.to(a*start.x+b*cx+c*x, a*start.y+b*cy+c*y)
	}
	return p
}

// mirrored completes the right half of a symmetric outline.
func (p path) mirrored() path {
	for _, corner := range slices.Backward(p) {
		p = p.to(100-corner.x, corner.y)
	}
	return p.closed()
}

func (p path) closed() path { return append(p, p[0]) }

func circle(x, y, radius float64) (p path) {
	const steps = 16
	for i := range steps {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / steps)
		p = p.to(x+radius*cos, y+radius*sin)
	}
	return p.closed()
}

// measure returns how far q is from the line and, for a closed one, whether it is inside.
func (p path) measure(q point) (distance float64, inside bool) {
	nearest := math.Inf(1)
	for i, b := range p[1:] {
		a := p[i]
		dx, dy, qx, qy := b.x-a.x, b.y-a.y, q.x-a.x, q.y-a.y
		t := clamp((qx*dx + qy*dy) / (dx*dx + dy*dy + 1e-9))
		if d := (qx-t*dx)*(qx-t*dx) + (qy-t*dy)*(qy-t*dy); d < nearest {
			nearest = d
		}
		if (a.y > q.y) != (b.y > q.y) && qx < dx*qy/dy {
			inside = !inside
		}
	}
	return math.Sqrt(nearest), inside
}

func clamp(x float64) float64 {
	switch {
	case x < 0:
		return 0
	case x > 1:
		return 1
	}
	return x
}

// figure is filled outlines, painted in order, and lines on top of them.
type figure struct{ parts, details []path }

func pieceFigure(kind byte) figure {
	base := from(73, 78).bend(78, 79, 78, 88).mirrored()
	switch kind {
	case 'K':
		cross := from(53.5, 7).to(53.5, 14).to(61, 14).to(61, 21).to(53.5, 21).to(53.5, 34).mirrored()
		crown := from(50, 48).bend(62, 32, 77, 36).bend(90, 42, 84, 55).bend(79, 63, 70, 69).to(70, 78).mirrored()
		centre := from(50, 28).bend(60, 28, 60, 39).bend(59, 48, 50, 60).mirrored()
		return figure{[]path{cross, crown, centre, base}, []path{from(34, 69).to(66, 69)}}
	case 'Q':
		crown := from(50, 18).to(57, 51).to(69, 22).to(69, 53).to(86, 32).bend(78, 58, 70, 69).to(70, 78).mirrored()
		pearls := []path{circle(50, 15, 5), circle(69, 19, 5), circle(31, 19, 5), circle(86, 29, 5), circle(14, 29, 5)}
		return figure{append([]path{crown, base}, pearls...), []path{from(34, 69).to(66, 69)}}
	case 'R':
		tower := from(56, 16).to(56, 25).to(64, 25).to(64, 16).to(75, 16).to(75, 33).to(66, 40).to(67, 69).to(72, 78).mirrored()
		return figure{[]path{tower, base}, []path{from(38, 40).to(62, 40), from(37, 69).to(63, 69)}}
	case 'B':
		mitre := from(50, 20).bend(76, 40, 68, 56).bend(66, 61, 61, 65).bend(62, 73, 68, 78).mirrored()
		return figure{[]path{mitre, circle(50, 15, 5.5), base}, []path{from(50, 37).to(50, 53), from(43, 45).to(57, 45), from(42, 65).to(58, 65)}}
	case 'N':
		horse := from(31, 78).bend(32, 66, 43, 58).bend(50, 53, 50, 45).bend(44, 51, 35, 53).bend(30, 55, 26, 61).bend(15, 62, 14, 51).
			bend(22, 40, 26, 31).bend(29, 25, 35, 22).to(35, 11).to(45, 19).to(51, 10).to(55, 21).bend(80, 28, 74, 78).closed()
		return figure{[]path{horse, base}, []path{circle(35, 33, 1.2), from(58, 31).bend(68, 41, 66, 68)}}
	}
	body := from(57, 49).bend(57, 68, 69, 77).bend(73, 80, 73, 88).mirrored()
	return figure{parts: []path{body, circle(50, 31, 12), from(60, 43).bend(66, 45, 65, 51).mirrored()}}
}

// glyph returns the strokes of a coordinate.
func glyph(character byte) []path {
	bowl := circle(50, 54, 16)
	switch character {
	case 'a':
		return []path{bowl, from(66, 38).to(66, 70)}
	case 'b':
		return []path{bowl, from(34, 20).to(34, 70)}
	case 'c':
		return []path{bowl[2:15]}
	case 'd':
		return []path{bowl, from(66, 20).to(66, 70)}
	case 'e':
		return []path{bowl[2:].to(34, 54)}
	case 'f':
		return []path{from(48, 70).to(48, 32).bend(48, 18, 62, 21), from(38, 40).to(60, 40)}
	case 'g':
		return []path{bowl, from(66, 38).to(66, 72).bend(64, 92, 38, 84)}
	case 'h':
		return []path{from(36, 20).to(36, 70), from(36, 52).bend(40, 38, 52, 38).bend(64, 38, 64, 52).to(64, 70)}
	case '1':
		return []path{from(40, 35).to(53, 25).to(53, 75)}
	case '2':
		return []path{from(35, 37).bend(37, 25, 50, 25).bend(70, 27, 61, 47).to(35, 75).to(66, 75)}
	case '3':
		return []path{from(36, 31).bend(48, 20, 60, 29).bend(68, 44, 47, 49).bend(72, 52, 62, 70).bend(48, 81, 35, 68)}
	case '4':
		return []path{from(59, 75).to(59, 25).to(32, 61).to(68, 61)}
	case '5':
		return []path{from(63, 25).to(40, 25).to(37, 48).bend(64, 38, 65, 59).bend(62, 83, 35, 70)}
	case '6':
		return []path{circle(50, 60, 15), from(35, 60).bend(34, 22, 61, 26)}
	case '7':
		return []path{from(34, 25).to(66, 25).to(45, 75)}
	}
	return []path{circle(50, 37, 12), circle(50, 62, 14)}
}
