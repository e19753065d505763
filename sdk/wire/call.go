package wire

import (
	"strconv"
	"strings"
)

// The exports of a plugin. Each takes a Request and answers with a Reply.
const (
	ExportDescribe = "describe"
	ExportRender   = "render"
	ExportComplete = "complete"
)

// The further exports of the template engine.
const (
	// ExportLoad takes a Source and answers like describe, with warnings.
	// Afterwards the engine is a plugin that serves that source's prompts.
	ExportLoad = "load"
	// ExportCheck applies a prompt's rules and answers with Reply.Arguments.
	ExportCheck = "check"
)

// The lookups through which the engine reads a template's files.
const (
	// LookupGlob takes a pattern, relative to the template or (with a leading "/") to
	// the root, and answers with the matching paths below the root, each ended by a NUL.
	// It works during ExportLoad only, and makes those files readable.
	LookupGlob = "promptcell/glob"
	// LookupFile takes such a path and answers with the file's content.
	LookupFile = "promptcell/file"
)

// Dialect says how a prompt's file is read.
type Dialect string

// The dialects.
const (
	DialectPlugin   Dialect = "plugin"
	DialectTemplate Dialect = "template"
	DialectMarkdown Dialect = "markdown"
	DialectSkill    Dialect = "skill"
	DialectVSCode   Dialect = "vscode"
	DialectGemini   Dialect = "gemini"
	// DialectRules is a Catalog as JSON, whose rules the engine applies for another module.
	DialectRules Dialect = "rules"
)

// Source is a text prompt for the engine to load.
type Source struct {
	Dialect Dialect
	Path    string // below the root, with "/" between names
	Name    string // the prompt's name, unless the source sets its own
	Text    string // UTF-8 with LF line ends
}

// Request is the input of a call.
type Request struct {
	Name      string
	Arguments map[string]string
	Config    map[string]string
	// Argument and Value are the argument to complete and what was typed of it.
	Argument, Value string
}

// Reply is the output of a call: a Failure, or the fields that its export fills.
type Reply struct {
	Failure *Failure

	Catalog  string    // describe, load: a Catalog as JSON
	Warnings []Failure // describe, load

	Description string    // render
	Messages    []Message // render
	Files       []string  // render: the files that went into the messages

	Values []string // complete
	Total  int      // complete: how many values there are, if more than len(Values)

	Arguments map[string]string // check: defaults filled in, empty values removed
}

// FailureKind says whose mistake a Failure is.
type FailureKind uint8

// The kinds of failure.
const (
	Rejected FailureKind = iota // the caller's: the arguments will not do
	Faulty                      // the author's: a template or a declaration is wrong
	Panicked                    // the author's: Stack says where
)

// Failure is a module's own account of why a call failed.
type Failure struct {
	Kind     FailureKind
	Message  string
	Argument string // the argument at fault, if any
	File     string // below the root
	Line     int    // from 1, counted from the top of the file; 0 if unknown
	Excerpt  string // the text of that line
	Stack    string
}

func (f *Failure) Error() string { return f.Message }

// Quote makes a name or value of any length and content fit into a one-line message.
func Quote(text string) string {
	const longest = 80
	if len(text) > longest {
		return strconv.Quote(strings.ToValidUTF8(text[:longest], "") + "…")
	}
	return strconv.Quote(text)
}
