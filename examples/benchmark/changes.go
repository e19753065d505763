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
