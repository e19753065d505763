package cases

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func read(t *testing.T, dir string) *File {
	t.Helper()
	file, problem := Read(dir, "a.test.toml")
	if problem != nil {
		t.Fatalf("%s in\n%s", problem, testenv.Read(t, filepath.Join(dir, "a.test.toml")))
	}
	return file
}

func outcomesOf(file *File, results ...result) []*Outcome {
	outcomes := make([]*Outcome, len(results))
	for i, got := range results {
		outcomes[i] = &Outcome{Case: file.Cases[i], got: got, ran: true}
		outcomes[i].judge()
	}
	return outcomes
}

// update saves content in dir, and returns the file after an update with one result a case.
func update(t *testing.T, dir, content string, results ...result) *File {
	t.Helper()
	testenv.Write(t, filepath.Join(dir, "a.test.toml"), []byte(content))
	file := read(t, dir)
	if _, err := file.Update(outcomesOf(file, results...)); err != nil {
		t.Fatal(err)
	}
	return read(t, dir)
}

func said(texts ...string) result {
	messages := make([]message, len(texts))
	for i, text := range texts {
		messages[i] = message{roleField: "user", typeField: "text", textField: text}
	}
	return result{messages: messages}
}

func TestUpdateChangesOnlyWhatDiffers(t *testing.T) {
	refusal := result{failure: &host.Error{Kind: host.ErrInvalidArgument, Message: `missing "a"`}}
	trap := result{failure: &host.Error{Kind: host.ErrTrap, Message: "trap"}}
	image := result{messages: []message{{roleField: "user", typeField: "image", mimeTypeField: "image/png", hashField: "ab"}}}
	const same = "(unchanged)"
	for name, test := range map[string]struct {
		before, after string
		got           result
	}{
		"a blank case": {
			"[[case]] # a\n[case.arguments]\nx = 1 # b\n\n# c\n[[case]]\nerror = 'e'",
			"[[case]] # a\n[case.arguments]\nx = 1 # b\n\n[[case.messages]]\nrole = \"user\"\ntext = '''\none\ntwo'''\n\n# c\n[[case]]\nerror = 'e'",
			said("one\ntwo"),
		},
		"one text of two": {
			"[[case]]\n[[case.messages]]\ntext='one'\n  [[ case.messages ]]\n  # a\n  text  =  'old' # b\n  role = 'user'\n",
			"[[case]]\n[[case.messages]]\ntext='one'\n  [[ case.messages ]]\n  # a\n  text  =  \"new\" # b\n  role = 'user'\n",
			said("one", "new"),
		},
		"a message fewer": {
			"[[case]]\n\n[[case.messages]]\ntext = 'one'\n\n[[case.messages]]\ntext = 'two' # a\n\n[[case.messages]]\ntext = 'three'\n",
			"[[case]]\n\n[[case.messages]]\ntext = 'one'\n# a\n",
			said("one"),
		},
		"no messages": {"[[case]]\n\n[[case.messages]]\ntext = 'one'\n", "[[case]]\nmessages = []\n", said()},
		"another type": {
			"[[case]]\n[[case.messages]]\ntext = 'one'\n",
			"[[case]]\n[[case.messages]]\ntype = \"image\"\nmime_type = \"image/png\"\nsha256 = \"ab\"\n", image,
		},
		"inline messages": {
			"[[case]]\nmessages = [ # a\n  { text = 'old' }, # b\n] # c\n",
			"[[case]]\n# a\n# b\nmessages = [{ role = \"user\", text = \"new\" }] # c\n", said("new"),
		},
		"values": {
			"[[case]]\ncomplete = 'x'\narguments.y = 1\n", "[[case]]\ncomplete = 'x'\narguments.y = 1\nvalues = [\"a\", \"b\"]\n",
			result{values: []string{"a", "b"}},
		},
		"a refusal":                  {"[[case]]\nerror = 'old'", "[[case]]\nerror = 'missing \"a\"'", refusal},
		"a fragment that matches":    {"[[case]]\nerror = 'missing'", same, refusal},
		"a trap":                     {"[[case]]\n", same, trap},
		"an error for messages":      {"[[case]]\nmessages = []", same, refusal},
		"messages for an error":      {"[[case]]\nerror = 'e'", same, said("one")},
		"a fragment that is missing": {"[[case]]\ncontains = 'two'", same, said("one")},
	} {
		want := strings.Replace(test.after, same, test.before, 1)
		if got := update(t, t.TempDir(), test.before, test.got).text; got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestAnyResultSurvivesAnUpdateAndAnEditor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "\n", "\n", "\r", "\t", "'", "'''", `"`, `"""`, `\`, "#", "[[case]]", "é", "😀", "\x00", "\x7f", "\ufeff", "\u00a0", "\U000e0001"}
	draw := func() result {
		texts := make([]string, random.IntN(4))
		for i := range texts {
			for range random.IntN(7) {
				texts[i] += pieces[random.IntN(len(pieces))]
			}
		}
		return said(texts...)
	}
	dir := t.TempDir()
	for range 30 {
		content := "# top\n[[case]] # first\n# between\n[[case]]\nmessages = [] # last\n"
		for range 8 {
			results := []result{draw(), draw()}
			file := update(t, dir, content, results...)
			for i, c := range file.Cases {
				if c.messages == nil || !slices.Equal(c.messages, results[i].messages) {
					t.Fatalf("recorded %q as %q in\n%s", results[i].messages, c.messages, file.text)
				}
			}
			content = file.text
			if strings.Contains(content, " \n") || strings.Contains(content, "\t\n") {
				t.Fatalf("an editor would trim a line of %q", content)
			}
		}
		for _, comment := range []string{"# top\n", "# first\n", "# between\n", "# last\n"} {
			if !strings.Contains(content, comment) {
				t.Fatalf("%q is gone from\n%s", comment, content)
			}
		}
	}
}

func TestUpdateKeepsEncodingAndLineEnds(t *testing.T) {
	const before, after = "# é\n[[case]]\n[[case.messages]]\ntext = 'old'\n", "# é\n[[case]]\n[[case.messages]]\ntext = '''\nä\nb'''\n"
	for _, saved := range []encoding.Encoding{
		encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n"} {
			save := func(text string) string {
				data, _ := saved.NewEncoder().String(strings.ReplaceAll(text, "\n", end))
				return data
			}
			file := update(t, t.TempDir(), save(before), said("ä\nb"))
			if string(file.data) != save(after) || file.Cases[0].messages[0][textField] != "ä\nb" {
				t.Errorf("%v with %q: got %q", saved, end, file.data)
			}
		}
	}
}

func TestUpdateLeavesAFileThatWasSavedMeanwhile(t *testing.T) {
	dir, newer := t.TempDir(), []byte("[[case]] # newer")
	file := update(t, dir, "[[case]]")
	testenv.Write(t, file.onDisk, newer)
	if _, err := file.Update(outcomesOf(file, said("one"))); err == nil || !bytes.Equal(testenv.Read(t, file.onDisk), newer) {
		t.Errorf("got %v and %q", err, testenv.Read(t, file.onDisk))
	}
}
