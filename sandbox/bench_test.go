package sandbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sandbox"
)

func benchmarkCalls(b *testing.B, call sandbox.Call, modules ...*sandbox.Module) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if _, err := modules[i%len(modules)].Call(b.Context(), call); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkNative(b *testing.B) {
	m := load(b, newOwner(b), goGuest(b, "native"))
	for _, size := range []int{200, 4 << 10, 64 << 10, 1 << 20, 4 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { benchmarkCalls(b, request("greet", strings.Repeat("x", size)), m) })
	}
}

func BenchmarkWholeCopy(b *testing.B) {
	rt := newRuntime(b, 0)
	rt.CopyWholeMemories()
	benchmarkCalls(b, request("greet", strings.Repeat("x", 200)), load(b, rt.NewOwner(sandbox.Share{}), goGuest(b, "native")))
}

func BenchmarkExtism(b *testing.B) {
	m := load(b, newOwner(b), goGuest(b, "pdk"))
	for _, size := range []int{200, 4 << 10, 64 << 10} {
		input := `{"arguments":{"code":"` + strings.Repeat("x", size) + `"}}`
		b.Run(fmt.Sprint(size), func(b *testing.B) { benchmarkCalls(b, request("render", input), m) })
	}
}

func BenchmarkDerived(b *testing.B) {
	base := load(b, newOwner(b), goGuest(b, "native"))
	for _, count := range []int{1, 10, 100} {
		modules := make([]*sandbox.Module, count)
		for i := range modules {
			modules[i] = base.Derive(request("remember", fmt.Sprintf("%1500d", i)))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) { benchmarkCalls(b, request("greet", "world"), modules...) })
	}
}

// BenchmarkNewInstance has a new owner make each call.
func BenchmarkNewInstance(b *testing.B) {
	rt, code := newRuntime(b, 0), source(goGuest(b, "native"))
	load(b, rt.NewOwner(sandbox.Share{}), goGuest(b, "native"))
	b.ReportAllocs()
	for b.Loop() {
		owner := rt.NewOwner(sandbox.Share{})
		m, err := owner.Load(b.Context(), code, patient)
		if err != nil {
			b.Fatal(err)
		}
		wantOutput(b, m, request("greet", "world"), ", world!")
		owner.Close()
	}
}

// BenchmarkBesideSpinners calls over HTTP while another owner has 32 endless loops in flight.
func BenchmarkBesideSpinners(b *testing.B) {
	rt := newRuntime(b, 0)
	m := load(b, rt.NewOwner(sandbox.Share{}), goGuest(b, "native"))
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		wantOutput(b, m, request("greet", "world"), ", world!")
	}))
	defer server.Close()
	spinning := load(b, rt.NewOwner(sandbox.Share{}), goGuest(b, "native"))
	defer crowd(b, 32, spinning, sandbox.Call{Export: "spin"}, sandbox.ErrTimeLimit)()
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		response, err := server.Client().Get(server.URL)
		if err != nil {
			b.Fatal(err)
		}
		response.Body.Close()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
