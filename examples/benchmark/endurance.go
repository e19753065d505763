package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"
)

// A watched server also serves metrics, which tell how many goroutines it has.
type watched struct {
	*server
	metrics string
}

func (b *bench) onHTTPWatched(arguments ...string) watched {
	metrics := freeAddress()
	b.row("so far", "calls", "memory", "goroutines", "descriptors", "disk cache")
	return watched{b.onHTTP(b.promptcell(append(arguments, "--metrics", metrics)...)), metrics}
}

func (b *bench) vitals(s watched, progress string, calls int64) {
	response, err := http.Get("http://" + s.metrics + "/metrics")
	check(err)
	defer response.Body.Close()
	goroutines := "unknown"
	if found := regexp.MustCompile(`(?m)^go_goroutines (\d+)`).FindSubmatch(must(io.ReadAll(response.Body))); found != nil {
		goroutines = string(found[1])
	}
	cached := 0
	_ = filepath.WalkDir(b.path("cache"), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil { // the server prunes meanwhile
			cached += int(info.Size())
		}
		return nil
	})
	b.row(progress, fmt.Sprint(calls), s.memory("VmRSS"), goroutines, s.descriptors(), size(cached))
}

func (b *bench) reloads() {
	const versions = 200
	wasm := must(os.ReadFile(b.goPlugin()))
	publish := func(version int) (edition string) {
		edition = fmt.Sprintf("edition-%04d", version)
		b.write("reloaded/review.wasm", bytes.ReplaceAll(wasm, []byte("edition-0000"), []byte(edition)))
		b.write("reloaded/_part.j2", []byte(edition))
		b.write("reloaded/echo.j2", []byte("+++\n[[arguments]]\nname = \"text\"\n+++\n{% include '_part.j2' %} {{ text }} "+edition))
		return edition
	}
	publish(0)
	s := b.onHTTPWatched("serve", b.path("reloaded"))
	var calls atomic.Int64
	var stop atomic.Bool
	var callers sync.WaitGroup
	for range 4 {
		c := s.connect("")
		callers.Go(func() {
			for ; !stop.Load(); time.Sleep(5 * time.Millisecond) {
				c.verify(b.corpus.sample(4 << 10))
				c.get("echo", "text", "", b.corpus.sample(200))
				calls.Add(2)
			}
		})
	}
	c := s.connect("")
	for version := 1; version <= versions; version++ {
		edition := []byte(publish(version))
		s.await("the new version is served", func() bool {
			time.Sleep(20 * time.Millisecond)
			listed, _ := c.call("prompts/list", []byte("{}"))
			if !bytes.Contains(listed, edition) {
				return false
			}
			echoed, _ := c.call("prompts/get", []byte(`{"name":"echo"}`))
			return bytes.Count(echoed, edition) == 2
		})
		if version%(versions/5) == 0 {
			b.vitals(s, fmt.Sprint(version, " versions"), calls.Load())
		}
	}
	stop.Store(true)
	callers.Wait()
}

// misdeeds are prompts of the test plugins, with what their answers must say.
var misdeeds = [][2]string{
	{"spin", "time limit"}, {"recurse", "stack limit"}, {"hog", "memory limit"}, {"flood", "output limit"},
	{"panic", "panicked"}, {"not_text", "UTF-8"}, {"chatter", "done"}, {"pdk_fail", "trap"},
	{"endless", "time limit"}, {"missing", "unknown prompt"},
}

func (b *bench) soak() {
	const total, callers, misdeedEvery = 1_000_000, 8, 500
	b.build("soak/probe.wasm", checkout+"/testdata/plugins/probe")
	b.build("soak/pdk.wasm", checkout+"/testdata/plugins/pdk")
	b.write("soak/review.j2", must(os.ReadFile("prompts/review.j2")))
	b.write("soak/endless.j2", []byte(endlessTemplate))
	config := "[prompts.spin.limits]\ntime = \"20ms\"\n[prompts.endless.limits]\ntime = \"20ms\"\n"
	s := b.onHTTPWatched("serve", b.path("soak"), "--config", b.write("soak.toml", []byte(config)))
	var clients []*client
	for range callers {
		clients = append(clients, s.connect(""))
	}
	var calls atomic.Int64
	for until := int64(total / 5); until <= total; until += total / 5 {
		var all sync.WaitGroup
		for _, c := range clients {
			all.Go(func() {
				for n := calls.Add(1); n <= until; n = calls.Add(1) {
					if n%misdeedEvery == 0 {
						misdeed := misdeeds[int(n/misdeedEvery)%len(misdeeds)]
						c.expect("prompts/get", fmt.Appendf(nil, `{"name":%q}`, misdeed[0]), misdeed[1])
					} else {
						b.honestCall(c, n)
					}
				}
			})
		}
		all.Wait()
		calls.Store(until)
		b.vitals(s, fmt.Sprint(100*until/total, "%"), until)
	}
}

func (b *bench) honestCall(c *client, n int64) {
	switch s := b.corpus.sample(200); n % 7 {
	case 0:
		c.expect("prompts/get", []byte(`{"name":"pdk_state"}`), `"text":"1 1"`)
	case 1:
		c.expect("prompts/get", []byte(`{"name":"count"}`), `"text":"1"`)
	case 2, 3:
		c.expect("prompts/get", s.params("remember", "text", ""), `"text":"before: ; now: `+s.stamp)
	default:
		c.verify(s)
	}
}
