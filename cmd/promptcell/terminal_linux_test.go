package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/promptcell/promptcell/internal/testenv"
)

// onTerminal runs a command with a pseudo-terminal for its output, and returns what that showed.
func onTerminal(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		testenv.Missing(t, "a pseudo-terminal")
	}
	defer screen.Close()
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err != nil || unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0) != nil {
		testenv.Missing(t, "a pseudo-terminal")
	}
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	command.Stdout, command.Stderr = terminal, terminal
	err = command.Start()
	terminal.Close()
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := io.ReadAll(screen) // it ends in an error, when the command has closed its side
	_ = command.Wait()
	return string(shown)
}

func TestNothingSteersATerminal(t *testing.T) {
	t.Parallel()
	const steering = `\x1b[2J\x9b\u202e\a`
	w := newScratch(t, map[string]string{
		"p/a.j2":         "---\narguments: [{name: x, suggestions: [\"" + steering + "\"]}]\n---\n\x1b[2J\u009b\u202e\a",
		"p/b\x1b[2Jb.j2": "{% \x1b[2J %}",
	})
	for _, line := range []string{"render p a", "render p a --json", "list p", "list p --json", "complete p a x", "check p", "list p\x1b[2J"} {
		shown := onTerminal(t, w.command(line))
		if strings.ContainsAny(shown, "\x1b\u009b\u202e\a") || !strings.Contains(shown, `[2J`) {
			t.Errorf("%q showed %q", line, shown)
		}
	}
}

func TestAFirstCompileShowsProgressAndFillsTheChosenCache(t *testing.T) {
	t.Parallel()
	w, cache := newScratch(t, map[string]string{"a.md": "done"}), t.TempDir()+"/cache"
	command := w.command("render . a")
	command.Env = append(command.Env, "PROMPTCELL_CACHE="+cache, "GOMAXPROCS=1")
	shown := onTerminal(t, command)
	// A fast machine may finish before there is anything to show.
	slow := command.ProcessState.UserTime().Seconds() > 0.8
	if slow && (!strings.Contains(shown, "Loading prompts") || !strings.HasSuffix(shown, " \rdone\r\n")) {
		t.Errorf("showed %q", shown)
	}
	if entries, err := os.ReadDir(cache); len(entries) == 0 {
		t.Errorf("the cache is empty: %v", err)
	}
}

func TestAFullDiskIsAFailure(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		testenv.Missing(t, "/dev/full")
	}
	defer full.Close()
	w := newScratch(t, nil)
	command := w.command("token")
	command.Stdout = full
	w.start(command).await(t, "cannot write the result")
	if command.Wait() == nil {
		t.Error("it succeeded")
	}
}
