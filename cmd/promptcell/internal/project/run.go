package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/promptcell/promptcell/host"
)

// BuildError is a toolchain's refusal.
type BuildError struct {
	Summary string
	// Output is all that the toolchain printed.
	Output string
	// Faults are the errors in Output that name a line. Their files are absolute paths.
	Faults []host.Problem
}

func (e *BuildError) Error() string { return e.Summary }

// A tool is a program that a toolchain needs.
type tool struct {
	name string
	// install says how to get it.
	install string
	// fault matches one error in its output, with the groups file, line and message.
	fault *regexp.Regexp
}

func (t tool) check() error {
	if _, err := exec.LookPath(t.name); err != nil {
		return &BuildError{Summary: fmt.Sprintf("the program %s is not on the PATH; %s", t.name, t.install)}
	}
	return nil
}

// run returns the tool's standard output. label names the step in an error.
func (t tool) run(ctx context.Context, label, dir string, env []string, args ...string) ([]byte, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, t.name, args...)
	command.Dir = dir
	command.Env = append(command.Environ(), env...)
	// A cancelled tool's own children may hold the pipes open.
	command.WaitDelay = time.Second
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		// asc writes colours into a pipe when CI is set.
		output := strings.TrimSpace(regexp.MustCompile(`\r|\x1b\[[\d;]*m`).ReplaceAllString(stderr.String()+string(stdout), ""))
		return nil, &BuildError{Summary: label + " failed", Output: output, Faults: t.faults(dir, output)}
	}
	return stdout, err
}

func (t tool) faults(dir, output string) []host.Problem {
	const most = 20
	var problems []host.Problem
	for _, match := range t.fault.FindAllStringSubmatch(output, most) {
		group := func(name string) string { return match[t.fault.SubexpIndex(name)] }
		file := filepath.FromSlash(group("file"))
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		line, _ := strconv.Atoi(group("line"))
		problems = append(problems, host.Problem{
			Location: host.Location{File: file, Line: line, Excerpt: lineOf(file, line)},
			Message:  strings.Join(strings.Fields(group("message")), " "),
		})
	}
	return problems
}

func lineOf(file string, number int) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if number--; number == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
