package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/packed"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/invisible"
	"github.com/promptcell/promptcell/sdk/wire"
)

func showCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	command := &cobra.Command{
		Use:   "show PATH NAME",
		Short: "Print all that a reviewer needs of one prompt",
		Long: `Print all that a reviewer needs of one prompt: who wrote it and why, its digests,
whether the lock approves it, its arguments, what it is granted, and the text of every
file that it can read. Invisible characters are written out, as in <U+200B>.`,
		Args:              cli.Args,
		ValidArgsFunction: app.Suggest(&flags, nil),
		RunE: func(command *cobra.Command, args []string) error {
			s, err := app.Open(command.Context(), &flags, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			p := s.Prompt(args[1])
			if p == nil {
				s.PrintErrors()
				_, err := s.Tenant.Render(command.Context(), host.Request{Name: args[1], Caller: s.Caller})
				return s.Fail(err)
			}
			paths := []string{p.Path}
			for _, file := range p.Files {
				paths = append(paths, file.Path)
			}
			cli.PrintProblems(app.Err, s.Base, slices.DeleteFunc(slices.Clone(s.Report.Problems), func(problem host.Problem) bool {
				return !slices.Contains(paths, problem.Location.File)
			})...)
			var out sheet
			out.prompt(p, lockState(args[0], p))
			for _, path := range paths {
				content, _ := s.Tenant.Content(p.Name, path)
				out.file(path, content)
			}
			_, err = app.Out.Write(out.Bytes())
			return err
		},
	}
	flags.Register(command)
	return command
}

func lockState(served string, p *host.Prompt) string {
	lock, err := readLock(served)
	if errors.Is(err, fs.ErrNotExist) {
		return "none"
	}
	if err == nil {
		err = lock.Check(p)
	}
	if err != nil {
		return "not approved: " + err.Error()
	}
	return "approved"
}

// A sheet lays a prompt out for a person, with nothing hidden and nothing cut.
type sheet struct{ bytes.Buffer }

const sheetIndent = 16

// field leaves out an empty value. Further lines are indented, so that none can pass for a field.
func (s *sheet) field(label string, values ...string) {
	for _, value := range values {
		for line := range strings.Lines(value) {
			fmt.Fprintf(s, "%-*s%s\n", sheetIndent, label, reveal(line))
			label = ""
		}
	}
}

func reveal(line string) string {
	return strings.ReplaceAll(invisible.Reveal(strings.TrimSuffix(line, "\n")), "\r", "<U+000D>")
}

func (s *sheet) prompt(p *host.Prompt, lock string) {
	const unstated = "(not stated)"
	s.field("name", p.Name)
	s.field("title", p.Title)
	s.field("description", p.Description.Description)
	s.field("version", cmp.Or(p.Version, unstated))
	s.field("authors", cmp.Or(strings.Join(p.Authors, "\n"), unstated))
	s.field("source", cmp.Or(p.Source, unstated))
	s.field("purpose", cmp.Or(p.Purpose, unstated))
	s.field("tags", strings.Join(p.Tags, ", "))
	if p.Deprecated {
		s.field("deprecated", "yes")
	}
	for _, icon := range p.Icons {
		s.field("icon", icon.Src)
	}
	if meta, err := json.Marshal(p.Meta); err == nil && len(p.Meta) > 0 {
		s.field("_meta", string(meta))
	}
	s.WriteByte('\n')
	s.field("file", fmt.Sprintf("%s (%s)", p.Path, p.Dialect))
	s.field("digest", p.Digest)
	s.field("content digest", p.ContentDigest)
	s.field("source digest", p.SourceDigest)
	s.field("engine", p.EngineDigest)
	s.field("lock", lock)
	s.grants(p)
	for i := range p.Arguments {
		s.argument(&p.Arguments[i])
	}
}

func (s *sheet) grants(p *host.Prompt) {
	var files, config []string
	for _, file := range p.Files {
		files = append(files, file.Path+" "+file.Digest)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Config)) {
		config = append(config, key+" = "+strconv.Quote(p.Config[key]))
	}
	s.field("can read", files...)
	s.field("config", config...)
	s.field("lookups", p.Lookups...)
	s.field("needs scope", p.Scopes...)
}

func (s *sheet) argument(a *sdk.Argument) {
	traits := []string{string(cmp.Or(a.Type, wire.String)), "optional"}
	if a.Required && a.Default == "" {
		traits[1] = "required"
	}
	if a.Sensitive {
		traits = append(traits, "sensitive")
	}
	s.WriteByte('\n')
	s.field("argument", fmt.Sprintf("%s (%s)", a.Name, strings.Join(traits, ", ")))
	s.field("  title", a.Title)
	s.field("  description", a.Description)
	s.field("  default", a.Default)
	s.field("  enum", a.Enum...)
	s.field("  suggestions", a.Suggestions...)
	s.field("  pattern", a.Pattern)
	if a.MaxLength > 0 {
		s.field("  max_length", strconv.Itoa(a.MaxLength))
	}
	s.bound("  min", a.Min)
	s.bound("  max", a.Max)
}

func (s *sheet) bound(label string, bound *float64) {
	if bound != nil {
		s.field(label, strconv.FormatFloat(*bound, 'f', -1, 64))
	}
}

func (s *sheet) file(path string, content []byte) {
	if template, ok := packed.Open(content); ok {
		content = template.Text
	}
	source, err := text.Decode(content)
	if err != nil {
		fmt.Fprintf(s, "\n%s: %s, not text\n", reveal(text.Line(path)), cli.Count(len(content), "byte"))
		return
	}
	fmt.Fprintf(s, "\n%s:\n", reveal(text.Line(path)))
	number := 0
	for line := range strings.Lines(source) {
		number++
		fmt.Fprintf(s, "%5d | %s\n", number, reveal(line))
	}
}
