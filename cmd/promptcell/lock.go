package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/durable"
	"github.com/promptcell/promptcell/internal/place"
	"github.com/promptcell/promptcell/internal/text"
)

func lockCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	command := &cobra.Command{
		Use:   "lock PATH",
		Short: "Approve the prompts as they are now, in promptcell.lock",
		Long: `Approve the prompts as they are now, in promptcell.lock.

Commit the lock with the prompts. For one prompt file, only its entries are replaced.
Configured values are part of what is approved, so give the --config that the server gets.`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := openWhole(command, app, &flags, args[0], "nothing was locked")
			if err != nil {
				return err
			}
			defer s.Close()
			cli.PrintProblems(app.Err, s.Base, s.Report.Problems...)
			return writeLock(app, args[0], s.Report.Prompts)
		},
	}
	flags.Register(command)
	return command
}

// openWhole loads a path that must have no errors: a broken prompt would pass for a removed one.
func openWhole(command *cobra.Command, app *cli.App, flags *cli.Flags, path, otherwise string) (*cli.Session, error) {
	s, err := app.Open(command.Context(), flags, path)
	if err != nil {
		return nil, err
	}
	if failed := len(cli.Errors(s.Report.Problems)); failed > 0 {
		s.PrintErrors()
		s.Close()
		return nil, fmt.Errorf("%s has %s, so %s", path, cli.Count(failed, "error"), otherwise)
	}
	return s, nil
}

func writeLock(app *cli.App, served string, prompts []*host.Prompt) error {
	path, only := lockPath(served), soleFile(served)
	if !place.Inside(place.Resolve(path), served) {
		return fmt.Errorf("%s is a link that leaves the folder; remove it", path)
	}
	lock := new(host.Lock)
	if only != "" {
		if others, err := readLock(served); err == nil {
			lock = others
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := lock.Approve(prompts, only); err != nil {
		return fmt.Errorf("%s: %w; lock the whole folder", path, err)
	}
	data, err := lock.MarshalText()
	if err != nil {
		return err
	}
	// Writing the same text would reload every server, and undo a checkout's line ends.
	old, _ := os.ReadFile(path)
	if decoded, err := text.Decode(old); err == nil && bytes.Equal([]byte(decoded), data) {
		fmt.Fprintf(app.Out, "%s is up to date\n", path)
		return nil
	}
	if err := durable.Replace(path, data); err != nil {
		return err
	}
	fmt.Fprintf(app.Out, "locked %s in %s\n", cli.Count(len(prompts), "prompt"), path)
	return nil
}

func lockPath(served string) string { return filepath.Join(cli.Base(served), host.LockName) }

// soleFile returns the name of a PATH that is one prompt file, and "" for a folder.
func soleFile(served string) string {
	if resolved := place.Resolve(served); resolved != place.Root(served) {
		return norm.NFC.String(filepath.Base(resolved)) // as prompts' paths are
	}
	return ""
}

// readLock's error matches fs.ErrNotExist if the served path has no lock.
func readLock(served string) (*host.Lock, error) {
	path := lockPath(served)
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; review the prompts, then run `promptcell lock %s`", path, fs.ErrNotExist, served)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var lock host.Lock
	if err := lock.UnmarshalText(data); err != nil {
		return nil, fmt.Errorf("%s: %w; restore the lock, or review the folder and run `promptcell lock %s`", path, err, cli.Base(served))
	}
	return &lock, nil
}
