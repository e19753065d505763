package main

import (
	"fmt"
	"os/exec"
	"time"
)

func byName[T time.Duration | float64](contenders []contender, figures []T) map[string]T {
	named := map[string]T{}
	for i, c := range contenders {
		named[c.name] = figures[i]
	}
	return named
}

func (b *bench) stdio() {
	contenders := b.contenders()
	var clients []*client
	for _, c := range contenders {
		clients = append(clients, b.onStdio(c.command()))
	}
	echo := b.onStdio(exec.Command(b.build("rival", "rival"), "--kind", "echo"))
	b.row("argument", "server", "median", "speed against: no sandbox", "new Extism", "reused Extism")
	for _, bytes := range []int{200, 4 << 10, 64 << 10} {
		var jobs []func() time.Duration
		for _, c := range clients {
			c.verify(b.corpus.sample(bytes))
			jobs = append(jobs, func() time.Duration { return c.review(b.corpus.sample(bytes)) })
		}
		times := b.medians(append(jobs, func() time.Duration { return echo.review(b.corpus.sample(bytes)) })...)
		took := byName(contenders, times)
		for _, c := range contenders {
			own := took[c.name]
			b.row(size(bytes), c.name, duration(own),
				ratio(min(took[officialSDK], took[mcpGo]), own), ratio(took[extismNew], own), ratio(took[extismReused], own))
		}
		b.row(size(bytes), "the pipes alone", duration(times[len(contenders)]), "", "", "")
	}
}

func (b *bench) http() {
	const callers, bytes = 8, 4 << 10
	contenders := b.contenders()
	groups := make([][]func(), len(contenders))
	for i, c := range contenders {
		s := b.onHTTP(c.command())
		for range callers {
			caller := s.connect("")
			caller.verify(b.corpus.sample(bytes))
			groups[i] = append(groups[i], func() { caller.review(b.corpus.sample(bytes)) })
		}
	}
	rate := byName(contenders, b.rates(groups...))
	b.row("server", "calls a second", "against no sandbox")
	for _, c := range contenders {
		b.row(c.name, fmt.Sprintf("%.0f", rate[c.name]), ratio(rate[c.name], max(rate[officialSDK], rate[mcpGo])))
	}
}

func (b *bench) start() {
	contenders := b.contenders()
	contenders = contenders[:len(contenders)-1] // both Extism rivals start alike
	var jobs []func() time.Duration
	for _, c := range contenders {
		jobs = append(jobs, func() time.Duration {
			defer b.stopServers()
			command, s := c.command(), b.corpus.sample(200)
			return timed(func() { b.onStdio(command).review(s) })
		})
	}
	took := byName(contenders, b.medians(jobs...))
	b.row("server", "median, promptcell's cache warm", "against Extism with no cache")
	for _, c := range contenders {
		b.row(c.name, duration(took[c.name]), ratio(took[extismNew], took[c.name]))
	}
	for _, c := range contenders[:2] {
		command := c.command()
		command.Env = append(command.Environ(), "PROMPTCELL_CACHE="+b.path("empty cache for "+c.name))
		cold := timed(func() { b.onStdio(command).review(b.corpus.sample(200)) })
		b.row(c.name+", empty cache", duration(cold), ratio(took[extismNew], cold))
	}
}
