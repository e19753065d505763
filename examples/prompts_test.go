package examples_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestMain(m *testing.M) {
	host.Init()
	os.Exit(m.Run())
}

func newTenant(t testing.TB) *host.Tenant {
	h, err := host.New(host.Options{CacheDir: testenv.CacheDir(t), Limits: host.Limits{Time: time.Minute}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	tenant, err := h.AddTenant("examples", host.TenantOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return tenant
}

func TestEveryBranchOfTheExamplePrompts(t *testing.T) {
	tenant := newTenant(t)
	report, err := tenant.LoadDir(t.Context(), "prompts")
	if err != nil || len(report.Problems) > 0 || len(report.Prompts) != 4 {
		t.Fatalf("%+v, %v", report, err)
	}
	for call, want := range map[string]string{
		"code_review code=```":                              "- Tests: behaviour that no test covers",
		"code_review code=a``` language=go":                 "\n\n````go\na```\n````",
		"code_review code=a focus=Security":                 "Focus on Security: untrusted input",
		"code_review code=a focus=naming":                   "Focus on naming. Mention",
		"plan_vacation destination=Lima":                    "Plan 7 days in Lima.\n\nGive each day",
		"plan_vacation destination=Lima days=1":             "Plan 1 day in Lima.\n\nTime is short",
		"plan_vacation destination=Lima days=30":            "Split the trip",
		"game_summary game_id=g7":                           "4. One lesson for each player.\n\nWrite moves",
		"game_summary game_id=g7 detail_level=brief":        "brief summary of this chess game: g7",
		"game_summary game_id=g detail_level=comprehensive": "\n6. For each player",
		"opening_guide opening_name=Slav":                   "Teach me the Slav.\n\nAssume",
		"opening_guide opening_name=S player_rating=900":    "rated 900. Give only",
		"opening_guide opening_name=S player_rating=1500":   "rated 1500. Give the two",
		"opening_guide opening_name=S player_rating=2200":   "rated 2200. Give the critical",
	} {
		words := strings.Fields(call)
		request := host.Request{Name: words[0], Arguments: map[string]string{}}
		for _, pair := range words[1:] {
			name, value, _ := strings.Cut(pair, "=")
			request.Arguments[name] = value
		}
		result, err := tenant.Render(t.Context(), request)
		if err != nil || len(result.Messages) != 1 || !strings.Contains(result.Messages[0].Content.Text, want) {
			t.Errorf("%s: got %+v, %v; want one message with %q", call, result, err, want)
		}
	}
}

func loadChess(t testing.TB) (*host.Tenant, host.Request) {
	tenant := newTenant(t)
	report, err := tenant.LoadFiles(t.Context(), map[string][]byte{"chess.wasm": testenv.GoPlugin(t, "examples/plugins/chess")})
	if err != nil || report.Err() != nil {
		t.Fatal(err, report.Err())
	}
	const fen = "r1bqkb1r/pppp1ppp/2n2n2/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 4 4"
	return tenant, host.Request{Name: "analyze_position", Arguments: map[string]string{"fen": fen}}
}

func TestChessInTheSandbox(t *testing.T) {
	tenant, request := loadChess(t)
	result, err := tenant.Render(t.Context(), request)
	if err != nil || result.Description != "White to move. Material is equal." || !strings.HasPrefix(string(result.Messages[1].Content.Data), "\x89PNG") {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func BenchmarkChess(b *testing.B) {
	for tenant, request := loadChess(b); b.Loop(); {
		if _, err := tenant.Render(b.Context(), request); err != nil {
			b.Fatal(err)
		}
	}
}
