package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// manyTemplates writes a folder of templates that all differ, named p0, p1 and so on.
func (b *bench) manyTemplates(dir string, count int) string {
	source := string(must(os.ReadFile("prompts/review.j2")))
	for i := range count {
		notes := strings.NewReplacer("{", "(", "}", ")").Replace(b.corpus.sample(1 << 10).text())
		b.write(fmt.Sprintf("%s/p%d.j2", dir, i), fmt.Appendf(nil, "%sHouse rules of %s/p%d.\n%s\n", source, dir, i, notes))
	}
	return b.path(dir)
}

// callNumbered renders one of manyTemplates, and checks that it was the right one.
func (b *bench) callNumbered(c *client, dir string, i int) time.Duration {
	params := b.corpus.sample(200).params(fmt.Sprint("p", i), "code", reviewArguments)
	return c.expect("prompts/get", params, fmt.Sprintf("House rules of %s/p%d.", dir, i))
}

func (b *bench) catalog() {
	output(b.promptcell("list", b.templates())) // compiles the engine
	counts := []int{10, 1000, 10_000}
	var lists, hotCalls []func() time.Duration
	var rows [][]string
	for _, count := range counts {
		dir := fmt.Sprint("catalog", count)
		command := b.promptcell("serve", b.manyTemplates(dir, count))
		var c *client
		loaded := timed(func() {
			c = b.onStdio(command)
			if listed, _ := c.list(); listed != count {
				c.fail(fmt.Errorf("%d of %d prompts were listed", listed, count))
			}
		})
		called := timed(func() {
			for i := range count {
				b.callNumbered(c, dir, i)
			}
		})
		rows = append(rows, []string{fmt.Sprint(count), duration(loaded), duration(called), c.memory("VmHWM")})
		turn, hot := 0, min(count, 100)
		lists = append(lists, func() time.Duration { _, took := c.list(); return took })
		hotCalls = append(hotCalls, func() time.Duration { turn++; return b.callNumbered(c, dir, turn%hot*(count/hot)) })
	}
	listed, hot := b.medians(lists...), b.medians(hotCalls...)
	b.row("templates", "start to listed", "calling each once", "peak memory", "listing again", "a call to one of 100 (or 10) in use")
	for i, row := range rows {
		b.row(append(row, duration(listed[i]), duration(hot[i]))...)
	}
	b.row("ratio", "", "", "", ratio(listed[2], listed[1])+" of 1,000", ratio(hot[2], hot[0])+" of 10")
}

func (b *bench) tenants() {
	const tenants, templates = 1000, 10
	var config strings.Builder
	for i := range tenants {
		name := fmt.Sprint("tenant", i)
		config.WriteString(tenantConfig(name, b.manyTemplates(name, templates), ""))
	}
	command := b.promptcell("serve", "--config", b.write("tenants.toml", []byte(config.String())))
	var s *server
	callAll := func() {
		for i := range tenants {
			name := fmt.Sprint("tenant", i)
			c := s.connect(name)
			for j := range templates {
				b.callNumbered(c, name, j)
			}
			check(c.Close())
		}
	}
	b.row("start, and call every prompt", duration(timed(func() { s = b.onHTTP(command); callAll() })))
	b.row("call every prompt again", duration(timed(callAll)))
	b.row("peak memory", s.memory("VmHWM"))
}

const endlessTemplate = "{% set r = range(9999) | list %}{% for a in r %}{% for b in r %}{% for c in r %}{% endfor %}{% endfor %}{% endfor %}"

func (b *bench) neighbour() {
	const spinners = 32
	b.write("noisy/spin.j2", []byte(endlessTemplate))
	config := tenantConfig("noisy", b.path("noisy"), "") + tenantConfig("quiet", b.templates(), "")
	s := b.onHTTP(b.promptcell("serve", "--config", b.write("neighbour.toml", []byte(config))))
	quiet := s.connect("quiet")
	quiet.verify(b.corpus.sample(200))
	measure := func(about string) {
		var times []time.Duration
		for end := time.Now().Add(6 * b.span); time.Now().Before(end); time.Sleep(time.Millisecond) {
			times = append(times, quiet.review(b.corpus.sample(4<<10)))
		}
		b.row(about, fmt.Sprint(len(times)), duration(percentile(times, 50)), duration(percentile(times, 99)), duration(percentile(times, 100)))
	}
	b.row("", "calls, all answered", "median", "99th percentile", "worst")
	measure("alone")

	var stop atomic.Bool
	var all sync.WaitGroup
	for range spinners {
		c := s.connect("noisy")
		all.Go(func() {
			for !stop.Load() {
				c.expect("prompts/get", []byte(`{"name":"spin"}`), "time limit")
			}
		})
	}
	measure(fmt.Sprintf("beside %d spinning calls", spinners))
	stop.Store(true)
	all.Wait()
}
