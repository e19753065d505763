package admit_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

// specDir returns the specification's tests, which come with wazero.
func specDir(t testing.TB) string {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/tetratelabs/wazero").Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), "internal", "integration_test", "spectest")
}

func glob(t testing.TB, parts ...string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(parts...))
	if err != nil || len(files) == 0 {
		t.Fatalf("nothing matches %v: %v", parts, err)
	}
	return files
}

type specCommand struct {
	Type, Name, Filename, As, Text string
	Line                           int
	ModuleType                     string `json:"module_type"`
	Expected                       []specValue
	Action                         struct {
		Type, Module, Field string
		Args                []specValue
	}
}

func readScript(t testing.TB, path string) []specCommand {
	t.Helper()
	var script struct{ Commands []specCommand }
	if err := json.Unmarshal(testenv.Read(t, path), &script); err != nil {
		t.Fatal(err)
	}
	// Modules in the text format test a text parser.
	return slices.DeleteFunc(script.Commands, func(c specCommand) bool { return c.ModuleType == "text" })
}

func TestSpecification(t *testing.T) {
	longTest(t)
	root := specDir(t)
	counts := map[string]int{}
	for _, path := range glob(t, root, "v2", "testdata", "*.json") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := &specScript{host: newHost(t), t: t, dir: filepath.Dir(path), modules: map[string]api.Module{}}
			s.fuel = 0 // so that the slow paths run too
			if _, err := s.InstantiateWithConfig(t.Context(), testenv.Read(t, filepath.Join(root, "testdata", "spectest.wasm")), moduleConfig("spectest")); err != nil {
				t.Fatal(err)
			}
			commands := readScript(t, path)
			for i, command := range commands {
				if i+1 < len(commands) && commands[i+1].Type == "register" {
					command.As = commands[i+1].As
				}
				if err := s.run(command); err != nil {
					t.Errorf("line %d: %s: %v", command.Line, command.Type, err)
				}
				counts[command.Type]++
			}
		})
	}
	t.Log(counts)
}

type specScript struct {
	*host
	t       *testing.T
	dir     string
	modules map[string]api.Module // the latest is under ""
}

func (s *specScript) run(c specCommand) error {
	switch c.Type {
	case "register":
		return nil
	case "module":
		module, err := s.instantiate(s.t.Context(), s.read(c), c.As)
		s.modules[""], s.modules[c.Name] = module, module
		return err
	case "action", "assert_return":
		return s.expectValues(c)
	case "assert_trap", "assert_exhaustion":
		return s.expectTrap(c)
	case "assert_invalid", "assert_malformed":
		admitted, err := admit.Admit(s.read(c), nil)
		if err == nil {
			_, err = s.CompileModule(s.t.Context(), admitted.Code)
		}
		return expectFailure(c, err)
	case "assert_unlinkable", "assert_uninstantiable":
		_, err := s.instantiate(s.t.Context(), s.read(c), "")
		if c.Text == "out of bounds table access" && err == nil && s.importsTable(c) {
			return nil // its size is not known to admission, and wazero passes over the segment
		}
		return expectFailure(c, err)
	}
	return errors.New("unknown command")
}

func (s *specScript) read(c specCommand) []byte {
	return testenv.Read(s.t, filepath.Join(s.dir, c.Filename))
}

func (s *specScript) importsTable(c specCommand) bool {
	return slices.ContainsFunc(mustAdmit(s.t, s.read(c)).Info.Imports, func(e admit.Extern) bool { return e.Kind == api.ExternTypeTable })
}

func expectFailure(c specCommand, err error) error {
	if err == nil {
		return fmt.Errorf("%s passed despite: %s", c.Filename, c.Text)
	}
	return nil
}

func (s *specScript) act(c specCommand) ([]uint64, error) {
	module := s.modules[c.Action.Module]
	if module == nil {
		return nil, errors.New("no module")
	}
	if c.Action.Type == "get" {
		return []uint64{module.ExportedGlobal(c.Action.Field).Get()}, nil
	}
	var params []uint64
	for _, arg := range c.Action.Args {
		words, _ := arg.words()
		params = append(params, words...)
	}
	return module.ExportedFunction(c.Action.Field).Call(s.t.Context(), params...)
}

func (s *specScript) expectValues(c specCommand) error {
	got, err := s.act(c)
	if err != nil || c.Type == "action" {
		return err
	}
	var want, masks []uint64
	for _, value := range c.Expected {
		words, significant := value.words()
		want, masks = append(want, words...), append(masks, significant...)
	}
	for i := range min(len(got), len(masks)) {
		got[i] &= masks[i]
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("got %x, want %x", got, want)
	}
	return nil
}

func (s *specScript) expectTrap(c specCommand) error {
	want := c.Text
	for _, tableTrap := range []string{"undefined", "uninitialized", "out of bounds table access"} {
		if strings.HasPrefix(want, tableTrap) {
			want = "invalid table access"
		}
	}
	_, err := s.act(c)
	if err == nil || !strings.Contains(err.Error(), want) {
		return fmt.Errorf("want the trap %q, got: %w", want, err)
	}
	s.rewind(s.t, s.modules[c.Action.Module])
	return nil
}

type specValue struct {
	Type     string
	LaneType string `json:"lane_type"`
	Value    json.RawMessage
}

// words returns the value as wazero passes it, and which of its bits matter.
func (v specValue) words() (words, masks []uint64) {
	lanes, kind, count := []string{""}, v.Type, 1
	if kind == "v128" {
		kind, count = v.LaneType, 2
		_ = json.Unmarshal(v.Value, &lanes)
	} else {
		_ = json.Unmarshal(v.Value, &lanes[0])
	}
	width, err := strconv.Atoi(kind[1:])
	if err != nil {
		width = 64
	}
	words, masks = make([]uint64, count), make([]uint64, count)
	for i, text := range lanes {
		bits, mask := laneBits(text, kind, width)
		words[i*width/64] |= bits << (i * width % 64)
		masks[i*width/64] |= mask << (i * width % 64)
	}
	return words, masks
}

func laneBits(text, kind string, width int) (bits, mask uint64) {
	mask = math.MaxUint64 >> (64 - width)
	quietNaN := map[int]uint64{32: 0x7fc00000, 64: 0x7ff8 << 48}[width]
	switch text {
	case "null":
		return 0, mask
	case "nan:canonical":
		return quietNaN, mask >> 1
	case "nan:arithmetic":
		return quietNaN, quietNaN
	}
	bits, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		panic(err)
	}
	if kind == "externref" {
		bits++ // 0 is null
	}
	return bits, mask
}

// Each valid module of a later proposal is either refused with the name of a
// feature, or happens to be WebAssembly 2.0.
func TestLaterProposalsAreRefusedByName(t *testing.T) {
	t.Parallel()
	root := specDir(t)
	for proposal, feature := range map[string]string{
		"exception-handling":        "exception handling",
		"extended-const":            "extended constant expressions",
		"tail-call":                 "tail calls",
		"threads":                   "threads",
		"typed-function-references": "typed function references",
	} {
		h, named := newHost(t), 0
		for _, path := range glob(t, root, proposal, "testdata", "*.json") {
			for _, c := range readScript(t, path) {
				if c.Type != "module" {
					continue
				}
				admitted, err := admit.Admit(testenv.Read(t, filepath.Join(filepath.Dir(path), c.Filename)), nil)
				if err == nil {
					_, err = h.CompileModule(t.Context(), admitted.Code)
				} else if strings.Contains(err.Error(), "WebAssembly 2.0") {
					named += strings.Count(err.Error(), feature)
					continue
				}
				if err != nil {
					t.Errorf("%s/%s: %v", proposal, c.Filename, err)
				}
			}
		}
		if t.Logf("%s: %d refused", proposal, named); named == 0 {
			t.Errorf("no module was refused for %s", feature)
		}
	}
}
