package jinja

import (
	"hash/maphash"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Bounds that give a runaway template an error with a line. The sandbox's limits usually act first.
const (
	maxDepth = 200
	maxText  = 256 << 20
	maxItems = 100_000 // of a range or a repeated list
)

// run is the state of one render.
type run struct {
	env        Env
	transcript *transcript.Transcript
	out        *transcript.Text // the transcript's, unless output is being captured
	depth      int
	last       place // where the library was last called
	// edges remembers the template's own white space around captured texts, by their hash.
	edges map[uint64]transcript.Edges
	seed  maphash.Seed

	calls  spare[Call]
	scopes spare[scope]
}

// scope holds the variables of one block, loop pass or macro call.
type scope struct {
	*run
	parent *scope
	page   *page
	block  *blockCall
	vars   []binding
	kept   bool
}

type binding struct {
	name  string
	value Value
}

func (s *scope) set(name string, v Value) {
	for i := range s.vars {
		if s.vars[i].name == name {
			s.vars[i].value = v
			return
		}
	}
	s.vars = append(s.vars, binding{name, v})
}

func (s *scope) find(name string) (Value, bool) {
	for in := s; in != nil; in = in.parent {
		for i := range in.vars {
			if in.vars[i].name == name {
				return in.vars[i].value, true
			}
		}
	}
	return s.env.Variable(name)
}

func (s *scope) hint(name string) string {
	names := append(s.env.Names(), strings.Fields(functionNames)...)
	for in := s; in != nil; in = in.parent {
		for _, b := range in.vars {
			names = append(names, b.name)
		}
	}
	return nameHint(name, names)
}

// quote shows a computed text in an error, unless it could hold a sensitive value.
func (r *run) quote(text string) string {
	if r.env.HasSecrets() {
		return "(value withheld)"
	}
	return wire.Quote(text)
}

// explain is quote for the error of a library or a lookup, which may echo its input.
func (r *run) explain(err error) string {
	if r.env.HasSecrets() {
		return "the cause is withheld, as the call has a sensitive value"
	}
	const longest = 300
	message := strings.TrimPrefix(err.Error(), "invalid operation: ")
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "…"
	}
	return message
}

func (r *run) enter(at place) {
	if r.depth++; r.depth > maxDepth {
		at.fail("recursion limit exceeded: macros, includes and blocks nest more than %d deep", maxDepth)
	}
}

func (r *run) leave() { r.depth-- }

func (r *run) print(at place, v Value) {
	text := printable(at, v)
	checkSize(at, r.out.Len()+len(text))
	r.out.Write(text, r.edgesOf(v))
}

// printable refuses the gap that the map filter leaves for a missing attribute.
func printable(at place, v Value) string {
	text := Text(v)
	if text == "" && !isPresent(v) {
		at.fail("an item lacks the attribute that was asked for; check its spelling, or give map a default=")
	}
	return text
}

func checkSize(at place, size int) {
	if size > maxText {
		at.fail("the text is larger than %d MiB", maxText>>20)
	}
}

// capture returns what write prints, as a value.
func (r *run) capture(write func()) Value {
	outer := r.out
	r.out = &transcript.Text{}
	write()
	text, edges := r.out.Take()
	r.out = outer
	return r.captured(text, edges)
}

// captured uses the library's "safe" mark, which has no other use with escaping off, so
// that an argument with the same content is still not taken for the template's text.
func (r *run) captured(text string, edges transcript.Edges) Value {
	if edges == (transcript.Edges{}) {
		return str(text)
	}
	if r.edges == nil {
		r.edges, r.seed = map[uint64]transcript.Edges{}, maphash.MakeSeed()
	}
	key := maphash.String(r.seed, text)
	if known, seen := r.edges[key]; seen {
		// The same text came about twice: drop only what was the template's both times.
		edges = within(edges, known)
	}
	r.edges[key] = edges
	return value.FromSafeString(text)
}

func (r *run) edgesOf(v Value) transcript.Edges {
	if !v.IsSafe() || r.edges == nil {
		return transcript.Edges{}
	}
	text := v.String()
	return within(r.edges[maphash.String(r.seed, text)], transcript.OwnEdges(text))
}

// inherit gives a filter's result the edges of its input, as far as they are still white space.
func (r *run) inherit(input, result Value) Value {
	text, isText := result.AsString()
	if !isText || !input.IsSafe() {
		return result
	}
	edges, was := r.edgesOf(input), input.String()
	if !strings.HasPrefix(text, was[:edges.Lead]) {
		edges.Lead = 0
	}
	if !strings.HasSuffix(text, was[len(was)-edges.Trail:]) {
		edges.Trail = 0
	}
	return r.captured(text, edges)
}

func within(edges, bound transcript.Edges) transcript.Edges {
	return transcript.Edges{Lead: min(edges.Lead, bound.Lead), Trail: min(edges.Trail, bound.Trail)}
}
