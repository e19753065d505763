package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/place"
	"github.com/promptcell/promptcell/internal/text"
)

// Base returns the folder that the files of a PATH are named from, as short as PATH itself.
func Base(path string) string {
	root := place.Root(path)
	for _, short := range []string{path, filepath.Dir(path)} {
		if place.SameFile(short, root) {
			return short
		}
	}
	return root
}

// Locate names a place below base as an editor would find it.
func Locate(base string, at host.Location) host.Location {
	if at.File != "" && base != "" {
		at.File = filepath.Join(base, filepath.FromSlash(at.File))
	}
	return at
}

// PrintProblems writes problems with their source lines. Their files are below base.
func PrintProblems(w io.Writer, base string, problems ...host.Problem) {
	var out strings.Builder
	for _, problem := range problems {
		problem.Location = Locate(base, problem.Location)
		out.WriteString(problem.String() + "\n")
		if at := problem.Location; strings.TrimSpace(at.Excerpt) != "" && at.Line > 0 {
			fmt.Fprintf(&out, "%5d | %s\n", at.Line, text.Line(at.Excerpt))
			if !problem.Warning {
				indent(&out, pointOutOddSpace(at.Excerpt))
			}
		}
		indent(&out, problem.Detail)
	}
	_, _ = io.WriteString(w, text.Printable(out.String()))
}

// pointOutOddSpace names a character that came with pasted text and passes for a space or for
// nothing. Parsers refuse one in words that fit nothing to be seen on the line.
func pointOutOddSpace(line string) string {
	for i, r := range []rune(line) {
		if r != ' ' && unicode.Is(unicode.Zs, r) || r == '\u200b' || r == '\ufeff' {
			return fmt.Sprintf("column %d holds %U, which is not a plain space; if that is the fault, retype it", i+1, r)
		}
	}
	return ""
}

// Errors returns the problems that are not warnings.
func Errors(problems []host.Problem) []host.Problem {
	var errs []host.Problem
	for _, problem := range problems {
		if !problem.Warning {
			errs = append(errs, problem)
		}
	}
	return errs
}

// PrintError writes why something failed, with all that a prompt's author can use: the source
// line below base, the stack, the log and the next step.
func PrintError(w io.Writer, base string, err error) {
	if errors.Is(err, ErrReported) {
		return
	}
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		PrintProblems(w, "", invalid.Problems...)
		return
	}
	problem := host.Problem{Message: err.Error()}
	failed, ok := errors.AsType[*host.Error](err)
	if !ok {
		PrintProblems(w, base, problem)
		return
	}
	problem.Location, problem.Detail = failed.Location, failed.Stack
	if failed.Cause != nil && failed.Stack == "" && (errors.Is(err, host.ErrTrap) || errors.Is(err, host.ErrInternal)) {
		problem.Detail = failed.Cause.Error()
	}
	PrintProblems(w, base, problem)
	if log := failed.Usage.Log; !strings.Contains(problem.Detail, strings.TrimSpace(log)) {
		PrintLog(w, log)
	}
	if step := nextStep(err); step != "" {
		fmt.Fprintln(w, step)
	}
}

// PrintLog writes what a module printed during a call, if anything.
func PrintLog(w io.Writer, log string) {
	if log != "" {
		var out strings.Builder
		indent(&out, log)
		_, _ = io.WriteString(w, "the prompt logged:\n"+text.Printable(out.String()))
	}
}

func nextStep(err error) string {
	for key, kind := range map[string]error{
		"time": host.ErrTimeLimit, "memory": host.ErrMemoryLimit, "input": host.ErrInputLimit, "output": host.ErrOutputLimit,
	} {
		if errors.Is(err, kind) {
			return "If the prompt needs more, raise " + key + " under [limits] in the file given with --config."
		}
	}
	if errors.Is(err, host.ErrStackLimit) {
		return "Look for recursion that does not end."
	}
	return ""
}

func indent(out *strings.Builder, block string) {
	for line := range strings.Lines(block) {
		out.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// Count writes a number with its noun, as in "1 prompt" and "no prompts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return cmp.Or(strings.TrimPrefix(strconv.Itoa(n), "0"), "no") + " " + noun + "s"
}
