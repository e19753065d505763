package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const startingFEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"

// parseFEN also takes a FEN without its two counters, as many sites write it.
func parseFEN(fen string) (*position, error) {
	fields := strings.Fields(fen)
	if len(fields) == 4 {
		fields = append(fields, "0", "1")
	}
	if len(fields) != 6 {
		return nil, fmt.Errorf("a FEN has 6 fields, as in %q, and this has %d", startingFEN, len(fields))
	}
	p := &position{fen: strings.Join(fields, " "), toMove: fields[1] == "b", castling: fields[2], enPassant: fields[3]}
	if fields[1] != "w" && fields[1] != "b" {
		return nil, fmt.Errorf("the side to move is %q, not w or b", fields[1])
	}
	if err := p.place(fields[0]); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkArmy(white), p.checkArmy(black)); err != nil {
		return nil, err
	}
	return p, cmp.Or(p.checkKings(), p.checkCastling(), p.checkEnPassant(), checkCounters(fields[4], fields[5]))
}

func (p *position) place(placement string) error {
	ranks := strings.Split(placement, "/")
	if len(ranks) != 8 {
		return fmt.Errorf("the board has %d ranks, not 8", len(ranks))
	}
	for i, text := range ranks {
		var row []byte
		for _, r := range text {
			switch {
			case strings.ContainsRune(kinds+strings.ToLower(kinds), r):
				row = append(row, byte(r))
			case r < '1' || r > '8':
				return fmt.Errorf("rank %d has %q, which is neither a piece nor a count from 1 to 8", 8-i, r)
			case len(row) > 0 && row[len(row)-1] == 0:
				return fmt.Errorf("rank %d has two digits in a row", 8-i)
			default:
				row = append(row, make([]byte, r-'0')...)
			}
		}
		if len(row) != 8 {
			return fmt.Errorf("rank %d has %d squares, not 8", 8-i, len(row))
		}
		p.board[7-i] = [8]byte(row)
	}
	return nil
}

func (p *position) checkArmy(s side) error {
	count := func(kind byte) int { return len(p.find(s.own(kind))) }
	if count('K') != 1 {
		return fmt.Errorf("%s has %d kings", s, count('K'))
	}
	for _, q := range p.find(s.own('P')) {
		if q.rank == 0 || q.rank == 7 {
			return fmt.Errorf("a pawn stands on %s", q)
		}
	}
	dark := 0
	for _, q := range p.find(s.own('B')) {
		if q.isDark() {
			dark++
		}
	}
	promoted := max(count('Q')-1, 0) + max(count('R')-2, 0) + max(count('N')-2, 0) + max(dark-1, 0) + max(count('B')-dark-1, 0)
	if count('P')+promoted > 8 {
		return fmt.Errorf("%s has %d pawns and %d promoted pieces, and began with 8 pawns", s, count('P'), promoted)
	}
	return nil
}

func (p *position) checkKings() error {
	if p.checks(!p.toMove) > 0 {
		return fmt.Errorf("%s is in check, but it is %s's move", !p.toMove, p.toMove)
	}
	if count := p.checks(p.toMove); count > 2 {
		return fmt.Errorf("%d pieces give check, and one move can bring about 2 at most", count)
	}
	return nil
}

func (p *position) checkCastling() error {
	if p.castling == "-" {
		return nil
	}
	rest := p.castling
	for _, right := range []struct {
		letter string
		side   side
		rook   square
	}{{"K", white, square{7, 0}}, {"Q", white, square{0, 0}}, {"k", black, square{7, 7}}, {"q", black, square{0, 7}}} {
		var held bool
		rest, held = strings.CutPrefix(rest, right.letter)
		if king := (square{4, right.rook.rank}); held && (p.at(king) != right.side.own('K') || p.at(right.rook) != right.side.own('R')) {
			return fmt.Errorf("the castling right %s needs the king on %s and a rook on %s", right.letter, king, right.rook)
		}
	}
	if rest != "" {
		return fmt.Errorf("the castling rights are %q, not - or letters of KQkq in that order", p.castling)
	}
	return nil
}

func (p *position) checkEnPassant() error {
	if p.enPassant == "-" {
		return nil
	}
	rank, forward := 5, -1 // as the pawn that has just moved sees it
	if p.toMove == black {
		rank, forward = 2, 1
	}
	passed := square{int(p.enPassant[0]) - 'a', rank}
	if !passed.onBoard() || passed.String() != p.enPassant {
		return fmt.Errorf("the en passant square is %q, not - or a square on rank %d", p.enPassant, rank+1)
	}
	if p.at(passed) != 0 || p.at(square{passed.file, rank - forward}) != 0 || p.at(square{passed.file, rank + forward}) != (!p.toMove).own('P') {
		return fmt.Errorf("no pawn has just passed over the en passant square %s", passed)
	}
	return nil
}

func checkCounters(halfMoves, move string) error {
	if _, err := strconv.ParseUint(halfMoves, 10, 16); err != nil {
		return errors.New("the half-move clock must be a whole number")
	}
	if n, err := strconv.ParseUint(move, 10, 16); err != nil || n == 0 {
		return errors.New("the move number must be a whole number, at least 1")
	}
	return nil
}
