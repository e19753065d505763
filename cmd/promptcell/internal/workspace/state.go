package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// State is a workspace at one moment. It is shared: do not change it.
type State struct {
	// Report names a plugin that was built from source after the file that it would be built to.
	host.Report
	// Loading is set until the folder has been read once.
	Loading bool
	// Building is the name of the folder of the plugin being built, if any.
	Building string
	// BuildFailed is set if any plugin's sources do not give a module that loads.
	BuildFailed bool

	built map[string]*host.Prompt
}

// Find returns the prompt with that name, or an error that suggests another.
func (s *State) Find(name string) (*host.Prompt, error) {
	at, found := slices.BinarySearchFunc(s.Prompts, name, func(p *host.Prompt, name string) int { return strings.Compare(p.Name, name) })
	if found {
		return s.Prompts[at], nil
	}
	names := make([]string, len(s.Prompts))
	for i, p := range s.Prompts {
		names[i] = p.Name
	}
	return nil, &host.Error{Kind: host.ErrUnknownPrompt, Message: "unknown prompt " + wire.Quote(name) + spell.Hint(name, names)}
}

// parts are what a state is made from. Only the goroutine that builds writes reload.
type parts struct {
	files, builds host.Report
	// outputs are the usual places of the projects' modules.
	outputs  []string
	building string
	loaded   bool
	// reload is set when a project has come or gone since the builds were loaded.
	reload bool
}

func (p *parts) merge() *State {
	s := &State{Loading: !p.loaded, Building: p.building, BuildFailed: p.builds.Err() != nil, built: map[string]*host.Prompt{}}
	s.Prompts, s.Problems = slices.Clone(p.builds.Prompts), slices.Clone(p.builds.Problems)
	for _, prompt := range s.Prompts {
		s.built[prompt.Name] = prompt
	}
	earlier := p.earlierBuilds(s.built)
	for _, problem := range p.files.Problems {
		if !earlier[problem.Location.File] {
			s.Problems = append(s.Problems, problem)
		}
	}
	for _, prompt := range p.files.Prompts {
		switch rival := s.built[prompt.Name]; {
		case earlier[prompt.Path]:
		case rival != nil:
			s.Problems = append(s.Problems, host.Problem{
				Location: host.Location{File: prompt.Path},
				Message:  fmt.Sprintf("the name %s is also that of a prompt in %s; rename one of them", wire.Quote(prompt.Name), rival.Path),
			})
		default:
			s.Prompts = append(s.Prompts, prompt)
		}
	}
	slices.SortFunc(s.Prompts, func(a, b *host.Prompt) int { return strings.Compare(a.Name, b.Name) })
	return s
}

// earlierBuilds returns the modules on disk that fresh builds stand in for: those in the usual
// place, and those that serve one of the same prompts.
func (p *parts) earlierBuilds(built map[string]*host.Prompt) map[string]bool {
	earlier := map[string]bool{}
	for _, output := range p.outputs {
		earlier[output] = true
	}
	for _, prompt := range p.files.Prompts {
		if prompt.Dialect == wire.DialectPlugin && built[prompt.Name] != nil {
			earlier[prompt.Path] = true
		}
	}
	return earlier
}
