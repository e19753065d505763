package main

import (
	"fmt"
	"strings"
)

type side bool

const (
	white side = false
	black side = true
)

func (s side) String() string {
	if s == black {
		return "Black"
	}
	return "White"
}

// own returns the side's FEN letter for a kind of piece, which is given in upper case.
func (s side) own(kind byte) byte {
	if s == black {
		return kind + 'a' - 'A'
	}
	return kind
}

// kinds lists the pieces as players do.
const kinds = "KQRBNP"

type position struct {
	fen       string
	board     [8][8]byte // FEN letters by rank and file, from a1; zero where empty
	toMove    side
	castling  string
	enPassant string
}

type square struct{ file, rank int }

func (q square) String() string { return string([]byte{byte('a' + q.file), byte('1' + q.rank)}) }

func (q square) onBoard() bool { return q.file >= 0 && q.file < 8 && q.rank >= 0 && q.rank < 8 }

func (q square) isDark() bool { return (q.file+q.rank)%2 == 0 }

func (p *position) at(q square) byte { return p.board[q.rank][q.file] }

func (p *position) find(piece byte) (squares []square) {
	for file := range 8 {
		for rank := range 8 {
			if p.board[rank][file] == piece {
				squares = append(squares, square{file, rank})
			}
		}
	}
	return squares
}

// checks counts the pieces that attack a side's king.
func (p *position) checks(s side) (count int) {
	king := p.find(s.own('K'))[0]
	for _, kind := range []byte(kinds) {
		for _, from := range p.find((!s).own(kind)) {
			if p.attacks(kind, !s, from, king) {
				count++
			}
		}
	}
	return count
}

func (p *position) attacks(kind byte, s side, from, to square) bool {
	files, ranks := to.file-from.file, to.rank-from.rank
	across, along := max(files, -files), max(ranks, -ranks)
	distance := max(across, along)
	switch straight, diagonal := across == 0 || along == 0, across == along; {
	case kind == 'P':
		return diagonal && distance == 1 && (ranks < 0) == (s == black)
	case kind == 'N':
		return across*along == 2
	case kind == 'K':
		return distance == 1
	case (!straight || kind == 'B') && (!diagonal || kind == 'R'):
		return false
	}
	for step := 1; step < distance; step++ {
		if p.at(square{from.file + step*files/distance, from.rank + step*ranks/distance}) != 0 {
			return false
		}
	}
	return true
}

func (p *position) material(s side) (points int) {
	for i, worth := range [len(kinds)]int{0, 9, 5, 3, 3, 1} {
		points += worth * len(p.find(s.own(kinds[i])))
	}
	return points
}

func (p *position) balance() string {
	lead, leader := p.material(white)-p.material(black), white
	if lead < 0 {
		lead, leader = -lead, black
	}
	if lead == 0 {
		return "Material is equal."
	}
	return fmt.Sprintf("%s is ahead in material by %d.", leader, lead)
}

func (p *position) pieceList(s side) string {
	var pieces []string
	for _, kind := range []byte(kinds) {
		for _, q := range p.find(s.own(kind)) {
			pieces = append(pieces, strings.TrimPrefix(string(kind), "P")+q.String())
		}
	}
	return strings.Join(pieces, " ")
}

func (p *position) castlingOf(s side) string {
	var wings []string
	if strings.IndexByte(p.castling, s.own('K')) >= 0 {
		wings = append(wings, "kingside")
	}
	if strings.IndexByte(p.castling, s.own('Q')) >= 0 {
		wings = append(wings, "queenside")
	}
	return strings.Join(wings, " and ")
}
