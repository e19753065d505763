package main

import (
	"bytes"
	"fmt"
	"time"
)

func (b *bench) changes() {
	for _, count := range []int{10, 1000} {
		dir := fmt.Sprint("edited", count)
		b.manyTemplates(dir, count)
		edit := func() (stamp string) {
			stamp = b.corpus.sample(200).stamp
			b.write(dir+"/edited.md", []byte(stamp))
			return stamp
		}
		b.row(fmt.Sprintf("an edit among %d templates is served after", count), duration(b.reloadTime(dir, edit)))
		b.row(fmt.Sprintf("push of one edit among %d templates", count), duration(b.pushTime(dir, edit)))
		b.stopServers()
	}
	b.auditCost()
}

var getEdited = []byte(`{"name":"edited"}`)

func (b *bench) reloadTime(dir string, edit func() string) time.Duration {
	c := b.onStdio(b.promptcell("serve", b.path(dir)))
	c.list()
	return b.medians(func() time.Duration {
		stamp := edit()
		return timed(func() {
			c.await("the edit is served", func() bool {
				answer, _ := c.call("prompts/get", getEdited)
				return bytes.Contains(answer, []byte(stamp))
			})
		})
	})[0]
}

func (b *bench) pushTime(dir string, edit func() string) time.Duration {
	b.stopServers()
	s := b.onHTTP(b.promptcell("serve", "--config", b.write("store-"+dir+"/config.toml", []byte(tenantConfig("team", "", "")))))
	c := s.connect("team")
	return b.medians(func() time.Duration {
		stamp, push := edit(), b.promptcell("push", b.path(dir), "--server", "http://"+s.address)
		push.Env = append(push.Environ(), "PROMPTCELL_TOKEN=team")
		took := timed(func() { output(push) })
		c.expect("prompts/get", getEdited, stamp)
		return took
	})[0]
}

func (b *bench) auditCost() {
	log := b.path("audit.jsonl")
	plain, audited := b.onStdio(b.promptcell("serve", b.templates())), b.onStdio(b.promptcell("serve", b.templates(), "--audit", log))
	records := 0
	took := b.medians(
		func() time.Duration { return plain.review(b.corpus.sample(4 << 10)) },
		func() time.Duration { records++; return audited.review(b.corpus.sample(4 << 10)) },
	)
	b.row("a 4 KiB call over stdio", duration(took[0]))
	b.row("the same with an audit log", fmt.Sprintf("%s (%.0f%% fewer calls a second)", duration(took[1]), 100*(1-float64(took[0])/float64(took[1]))))
	for _, verb := range []string{"verify", "replay"} {
		command := b.promptcell("audit", verb, log)
		b.row(fmt.Sprintf("audit %s, for each of %d records", verb, records), duration(timed(func() { output(command) })/time.Duration(records)))
	}
}
