package model

import "github.com/promptcell/promptcell/internal/text"

// Printable is text.Printable.
func Printable(s string) string { return text.Printable(s) }

// Line is text.Line.
func Line(s string) string { return text.Line(s) }
