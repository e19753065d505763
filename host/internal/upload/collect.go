package upload

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Collect reads the files of a listing that a push uploads. The problems are those that the
// server cannot find for itself, such as a link that was not followed.
func Collect(listing *folder.Listing, limits Limits) (Folder, []model.Problem, error) {
	g, problems := newGatherer(limits), slices.Clone(listing.Problems)
	for i := range problems {
		// That advice is for serving: a push follows no link out of its folder.
		problems[i].Message = strings.TrimSuffix(problems[i].Message, ", or allow the target's folder with --allow-links")
	}
	dialects := map[string]wire.Dialect{}
	for _, source := range listing.Sources {
		dialects[source.Path] = source.Dialect
		if source.Dialect == wire.DialectSkill && path.Dir(source.Path) == "." {
			g.Skill = source.Name
		}
	}
	names, stores := withoutStores(listing.Paths())
	problems = append(problems, stores...)
	for _, name := range names {
		file, err := listing.Read(name, limits.Bytes-g.bytes)
		if errors.Is(err, folder.ErrTooLarge) {
			return Folder{}, problems, g.tooLarge(name)
		}
		if err == nil {
			_, err = cleanPath(name)
		}
		where := model.Location{File: name}
		switch {
		case err != nil:
			problems = append(problems, model.Problem{Location: where, Warning: dialects[name] == "", Message: "not pushed: " + err.Error()})
		case !isPrompt(file, dialects[name]) && looksSecret(file):
			problems = append(problems, model.Problem{Location: where, Warning: true,
				Message: "not pushed, since it seems to hold credentials; move it out of the folder"})
		default:
			if err := g.admit(name, int64(len(file.Data))); err != nil {
				return Folder{}, problems, err
			}
			g.Files[name] = file.Data
		}
	}
	return g.Folder, problems, nil
}

// Merge joins the problems from both ends of a push, in the order of a check.
func Merge(local, remote []model.Problem) []model.Problem {
	all, seen := slices.Clone(remote), map[model.Problem]bool{}
	for _, problem := range remote {
		seen[problem] = true
	}
	all = append(all, slices.DeleteFunc(slices.Clone(local), func(p model.Problem) bool { return seen[p] })...)
	slices.SortStableFunc(all, func(a, b model.Problem) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Location.Line, b.Location.Line))
	})
	return all
}

// Judge refuses a folder that has problems other than warnings.
func Judge(problems []model.Problem) error {
	if slices.ContainsFunc(problems, func(p model.Problem) bool { return !p.Warning }) {
		return Failure(ErrRefused, "the folder has errors, so nothing was published")
	}
	return nil
}

var (
	promptKey  = regexp.MustCompile(`(?m)^[ \t]*["']?prompt["']?[ \t]*=`)
	secretName = regexp.MustCompile(`^(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|kubeconfig|` +
		`(secrets?|credentials?|tokens?|passwords?|client_secret.*)(\.(json|ya?ml|toml|ini|txt|csv))?|` +
		`.*\.(env|key|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate))$`)
	privateKey = regexp.MustCompile(`PRIVATE KEY( BLOCK)?-----(\s|\\n)+([A-Za-z0-9+/]{40}|Proc-Type|Version:|Comment:)`)
	// A server's configuration can have any name.
	serverConfig = regexp.MustCompile(`(?m)^[ \t]*(postgres[ \t]*=|\[\[tenants)`)
)

// inStore matches the paths of a folder store, and captures its folder of tenants.
var inStore = regexp.MustCompile(`^((?:.*/)?tenants)/[a-z0-9_]{1,32}-[0-9a-f]{32}/`)

// withoutStores leaves out a server's store, which by default lies beside its configuration and
// holds every tenant's files.
func withoutStores(paths []string) (kept []string, warnings []model.Problem) {
	for _, name := range paths {
		if match := inStore.FindStringSubmatch(name); match == nil {
			kept = append(kept, name)
		} else {
			warnings = append(warnings, model.Problem{Location: model.Location{File: match[1]}, Warning: true,
				Message: "not pushed, since it holds a server's stored revisions; move the store out of the folder"})
		}
	}
	return kept, slices.Compact(warnings)
}

// isPrompt keeps a prompt about secrets from being taken for one.
func isPrompt(file *folder.File, dialect wire.Dialect) bool {
	return dialect != "" && (dialect != wire.DialectGemini || promptKey.Match(file.Data))
}

func looksSecret(file *folder.File) bool {
	name := strings.ToLower(path.Base(file.Path))
	return secretName.MatchString(name) ||
		bytes.Contains(file.Data, []byte("-----BEGIN ")) && privateKey.Match(file.Data) ||
		path.Ext(name) == ".toml" && serverConfig.Match(file.Data)
}
