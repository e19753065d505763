package native

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/plugins/template/internal/jinja"
	"github.com/promptcell/promptcell/sdk"
)

// render is one call, as a [jinja.Env].
type render struct {
	*template
	call     *sdk.Call
	used     []string                   // the files read so far
	computed map[string]*jinja.Template // partials whose names were not literal
	// The variables of these names, once they are used.
	arguments, config *jinja.Map
}

func (r *render) HasSecrets() bool { return r.hasSecrets(r.call) }

func (r *render) Random(n int) int { return r.call.Rand().IntN(n) }

func (r *render) Names() []string {
	return append(r.variables(), strings.Fields(functionNames)...)
}

// variables lists what Variable knows.
func (t *template) variables() []string {
	names := make([]string, 0, len(t.header.Prompt.Arguments)+2)
	for _, a := range t.header.Prompt.Arguments {
		names = append(names, a.Name)
	}
	return append(names, "config", "arguments")
}

func (r *render) Variable(name string) (jinja.Value, bool) {
	declared := r.header.Prompt.Arguments
	for i := range declared {
		if declared[i].Name == name {
			return r.argument(&declared[i]), true
		}
	}
	switch name {
	case "arguments":
		if r.arguments == nil {
			r.arguments = &jinja.Map{}
			for i := range declared {
				r.arguments.Set(value.FromString(declared[i].Name), r.argument(&declared[i]))
			}
		}
		return value.FromObject(r.arguments), true
	case "config":
		if r.config == nil {
			r.config = &jinja.Map{}
			for _, key := range slices.Sorted(maps.Keys(r.call.Config)) {
				r.config.Set(value.FromString(key), value.FromString(r.call.Config[key]))
			}
		}
		return value.FromObject(r.config), true
	}
	return jinja.Absent(), false
}

func (r *render) argument(a *sdk.Argument) jinja.Value {
	text := r.call.Arguments[a.Name]
	switch {
	case text == "":
		return jinja.Absent()
	case a.Type == sdk.Boolean:
		return value.FromBool(r.call.Bool(a.Name))
	case a.Type == sdk.Integer || a.Type == sdk.Number:
		// A number that was given as 2 prints as 2.
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.FromInt(n)
		}
		return value.FromFloat(r.call.Float(a.Name))
	}
	return value.FromString(text)
}

func (r *render) Template(name, from string) (*jinja.Template, error) {
	name, err := r.resolve(name, from)
	if err != nil {
		return nil, err
	}
	r.use(name)
	if t := r.partials[name]; t != nil {
		return t, nil
	}
	if r.computed == nil {
		r.computed = map[string]*jinja.Template{}
	}
	if r.computed[name] == nil {
		r.computed[name], err = compileFile(r.call.Lookup, name)
	}
	return r.computed[name], err
}

func (r *render) use(name string) {
	if i, found := slices.BinarySearch(r.used, name); !found {
		r.used = slices.Insert(r.used, i, name)
	}
}
