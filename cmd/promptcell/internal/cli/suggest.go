package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
)

// Suggester gives a shell's completions for what follows PATH NAME.
type Suggester func(ctx context.Context, s *Session, prompt *host.Prompt, rest []string, typed string) ([]string, cobra.ShellCompDirective)

// Suggest returns the shell completion of a command that starts with PATH NAME. rest may be nil.
func (a *App) Suggest(flags *Flags, rest Suggester) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		ctx, cancel := context.WithTimeout(command.Context(), 30*time.Second)
		defer cancel()
		s, err := a.Open(ctx, flags, args[0])
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer s.Close()
		var suggestions []string
		if len(args) == 1 {
			for _, prompt := range s.Report.Prompts {
				suggestions = offer(suggestions, typed, prompt.Name, prompt.Description.Description)
			}
		} else if prompt := s.Prompt(args[1]); prompt != nil && rest != nil {
			return rest(ctx, s, prompt, args[2:], typed)
		}
		return suggestions, cobra.ShellCompDirectiveNoFileComp
	}
}

// offer adds a word if it starts with what was typed. Words come from prompts, so those that
// a shell might run are left out.
func offer(suggestions []string, typed, word, description string) []string {
	if !strings.HasPrefix(word, typed) || word != text.Line(word) || strings.ContainsAny(word, "\t$`\\\"<>|&;") {
		return suggestions
	}
	return append(suggestions, cobra.CompletionWithDesc(word, strings.ReplaceAll(text.Line(description), "\t", " ")))
}

// SuggestArgument completes the name of an argument.
func SuggestArgument(_ context.Context, _ *Session, prompt *host.Prompt, rest []string, typed string) ([]string, cobra.ShellCompDirective) {
	var suggestions []string
	for _, argument := range prompt.Arguments {
		if len(rest) == 0 {
			suggestions = offer(suggestions, typed, argument.Name, argument.Description)
		}
	}
	return suggestions, cobra.ShellCompDirectiveNoFileComp
}

// SuggestValues completes key=value: first the keys that are left, then the prompt's own suggestions.
func SuggestValues(ctx context.Context, s *Session, prompt *host.Prompt, rest []string, typed string) ([]string, cobra.ShellCompDirective) {
	var suggestions []string
	key, start, hasKey := strings.Cut(typed, "=")
	if !hasKey {
		for _, argument := range prompt.Arguments {
			if !slices.ContainsFunc(rest, func(word string) bool { return strings.HasPrefix(word, argument.Name+"=") }) {
				suggestions = offer(suggestions, typed, argument.Name+"=", argument.Description)
			}
		}
		return suggestions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	others := map[string]string{}
	for _, word := range rest {
		if name, value, _ := strings.Cut(word, "="); !strings.HasPrefix(value, "@") {
			others[name] = value
		}
	}
	request := host.CompletionRequest{Name: prompt.Name, Argument: key, Value: start, Arguments: others, Caller: s.Caller}
	if completion, err := s.Tenant.Complete(ctx, request); err == nil {
		for _, value := range completion.Values {
			if !strings.HasPrefix(value, "@") {
				suggestions = offer(suggestions, typed, key+"="+value, "")
			}
		}
	}
	return suggestions, cobra.ShellCompDirectiveNoFileComp
}
