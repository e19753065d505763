package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
)

const largestFile = 16 << 20

// Error lists every fault of a configuration.
type Error struct{ Problems []host.Problem }

func (e *Error) Error() string { return host.Report{Problems: e.Problems}.Err().Error() }

// Load reads a configuration. Without a path it returns the defaults.
func Load(path string) (*Config, error) {
	if path == "" {
		return &Config{}, nil
	}
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Read returns the bytes that Parse takes.
func Read(path string) ([]byte, error) {
	var data []byte
	in, err := os.Open(path)
	if err == nil {
		defer in.Close()
		data, err = io.ReadAll(io.LimitReader(in, largestFile+1))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the configuration %s: %w", path, failed.Err)
	}
	if len(data) > largestFile {
		return nil, fmt.Errorf("the configuration %s is larger than 16 MiB", path)
	}
	return data, err
}

// Parse decodes the configuration that was read from path. Its error is an *Error.
func Parse(path string, data []byte) (*Config, error) {
	f := &file{path: path}
	c := f.parse(data)
	if len(f.problems) > 0 {
		slices.SortStableFunc(f.problems, func(a, b host.Problem) int { return a.Location.Line - b.Location.Line })
		return nil, &Error{f.problems}
	}
	return c, nil
}

// file is a configuration being read.
type file struct {
	path  string
	lines []string
	// lineOf has the line of each key, by address.
	lineOf   map[address]int
	tables   []table
	problems []host.Problem
}

func (f *file) parse(data []byte) *Config {
	document, err := text.Decode(data)
	if undecodable, ok := errors.AsType[*text.Error](err); ok {
		f.fail(undecodable.Line, undecodable.Reason)
		return nil
	}
	f.lines = strings.Split(document, "\n")
	var values map[string]any
	if err := toml.Unmarshal([]byte(document), &values); err != nil {
		f.failSyntax(err)
		return nil
	}
	f.lineOf = locateKeys([]byte(document))
	c := readConfig(f.newTable("", values))
	for _, t := range f.tables {
		t.refuseUnknownKeys()
	}
	return c
}

func (f *file) failSyntax(err error) {
	line := 0
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = syntax.Position()
	}
	message := "this is not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")
	switch source := f.line(line); {
	case strings.ContainsAny(source, "“”‘’"):
		message += `; use straight quotes (")`
	case strings.Contains(source, `\`):
		message += `; write a Windows path with / or in 'single quotes'`
	case strings.Contains(source, "=") && !strings.ContainsAny(source, `"'`):
		message += `; text, sizes and times go in quotes, as in time = "2s"`
	}
	f.fail(line, message)
}

func (f *file) line(number int) string {
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return f.lines[number-1]
}

func (f *file) fail(line int, message string) {
	at := host.Location{File: f.path, Line: line, Excerpt: f.line(line)}
	// Problems end up in logs, and these lines can hold a pasted token or a password.
	for _, mark := range []string{"sha256", "token", "user", "password", "postgres", "@", TokenPrefix} {
		if strings.Contains(strings.ToLower(at.Excerpt), mark) {
			at.Excerpt = ""
		}
	}
	f.problems = append(f.problems, host.Problem{Location: at, Message: text.Line(message)})
}
