package main

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
)

func tokenCommand(app *cli.App) *cobra.Command {
	var token config.Token
	command := &cobra.Command{
		Use:   "token",
		Short: "Make a bearer token and its line for the configuration",
		Long: `Make a bearer token and its line for the configuration.

The first line is the token, for its user: it is stored nowhere. The second holds its hash,
for a [[tenants]] entry or, to guard a PATH, for the top of the configuration.`,
		Example: `  promptcell token --user ci --scope publish`,
		Args:    cli.Args,
		RunE: func(*cobra.Command, []string) error {
			if !isPrintable(token.User) {
				return cli.Usagef("--user needs a printable name")
			}
			for _, scope := range token.Scopes {
				if !isPrintable(scope) || strings.Contains(scope, " ") {
					return cli.Usagef("a scope is one printable word, not %q", scope)
				}
			}
			var random [32]byte
			_, _ = rand.Read(random[:]) // documented never to fail
			secret := config.TokenPrefix + base64.RawURLEncoding.EncodeToString(random[:])
			token.SHA256 = sha256.Sum256([]byte(secret))
			fmt.Fprintf(app.Out, "%s\ntokens = [%s]\n", secret, token.TOML())
			if app.Out.IsTerminal() {
				fmt.Fprintln(app.Err, "\nGive the first line to its user; it cannot be shown again. Put the second in the configuration.")
			}
			return nil
		},
	}
	command.Flags().StringVar(&token.User, "user", "user", "the `NAME` that audit records show")
	command.Flags().StringSliceVar(&token.Scopes, "scope", nil, "grant a `SCOPE`, such as publish (repeatable)")
	return command
}

func isPrintable(word string) bool {
	return word != "" && utf8.ValidString(word) && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) })
}
