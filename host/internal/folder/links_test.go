package folder

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// eachStore runs a test on the folder "root" of dir, as a path and as the kinds of fs.FS.
func eachStore(t *testing.T, dir string, test func(*testing.T, *Folder)) {
	root := filepath.Join(dir, "root")
	sub, err := fs.Sub(os.DirFS(dir), "root")
	must(t, err)
	for name, f := range map[string]*Folder{"Dir": open(t, root), "DirFS": FS(os.DirFS(root)), "Sub": FS(sub)} {
		t.Run(name, func(t *testing.T) { test(t, f) })
	}
}

func TestLinksInsideWork(t *testing.T) {
	dir := files{
		"root/_all/a.md": "a", "root/file.md": "-> _all/a.md", "root/chain.md": "-> file.md",
		"root/sub/dir": "-> ../_all", "root/up.md": "-> sub/dir/../_all/a.md",
		"root/..2027_01/k.md": "k", "root/..2027_01/promptcell.lock": "lock", "root/..data": "-> ..2027_01",
		"root/k.md": "-> ..data/k.md", "root/promptcell.lock": "-> ..data/promptcell.lock",
	}.create(t)
	eachStore(t, dir, func(t *testing.T, f *Folder) {
		l := scan(t, f)
		wantServed(t, l, "chain=a file=a k=k sub.dir.a=a up=a")
		wantProblems(t, l)
		read(t, l, LockName)
	})
}

func TestLinksExposeNothing(t *testing.T) {
	dir := files{
		"key": "secret", "root-sibling/a.md": "secret", "root/.env": "secret", "root/.git/config": "secret",
		"root/promptcell.toml": "secret", "root/..data/.env": "secret", "root/ok.md": "ok",
		"root/1.md": "-> ../key", "root/2.md": "-> $DIR/key", "root/3.txt": "-> ../root-sibling/a.md",
		"root/4.md": "-> .env", "root/5.md": "-> .git/config", "root/6": "-> .git", "root/7.md": "-> promptcell.toml",
		"root/8.md": "-> ..data/.env", "root/9.md": "-> 6/config", "root/a.md": "-> missing", "root/b.md": "-> b.md",
	}.create(t)
	const leaves, hidden = ": the link is not followed: it leads out", ": error: the link is not followed: it leads to a hidden"
	const dangling = ": error: the link is not followed: its target"
	eachStore(t, dir, func(t *testing.T, f *Folder) {
		l := scan(t, f)
		wantServed(t, l, "ok=ok")
		wantProblems(t, l, "1.md: error"+leaves, "2.md: error"+leaves, "3.txt: warning"+leaves, "4.md"+hidden, "5.md"+hidden,
			"6"+hidden, "7.md"+hidden, "8.md"+hidden, "9.md"+hidden, "a.md"+dangling, "b.md"+dangling)
		wantGlob(t, l, "ok.md", "**", "ok.md")
		for _, path := range []string{"1.md", "3.txt", "4.md", "6/config", ".env", "../key", "/ok.md", "promptcell.toml", filepath.Join(dir, "key")} {
			if _, err := l.Read(path, 100); err == nil || strings.Contains(err.Error(), dir) {
				t.Errorf("reading %s gives %v", path, err)
			}
		}
	})
}

func TestAllowedLinks(t *testing.T) {
	dir := files{
		"dotfiles/a.md": "a", "dotfiles/stow/.claude/commands/b.md": "b", "dotfiles/.env": "secret", "dotfiles/.git/config": "secret",
		"key": "secret", "dotfiles/stow/.claude/commands/key.md": "-> $DIR/key", "alias": "-> dotfiles", "entry": "-> root",
		"root/a.md": "-> $DIR/dotfiles/a.md", "root/c": "-> ../dotfiles/stow/.claude/commands",
		"root/env.md": "-> ../dotfiles/.env", "root/git.md": "-> ../dotfiles/.git/config", "root/own.md": "-> $DIR/root/_own.md", "root/_own.md": "own",
	}.create(t)
	l := scan(t, open(t, filepath.Join(dir, "entry"), filepath.Join(dir, "alias")))
	wantServed(t, l, "a=a c.b=b own=own")
	wantProblems(t, l, "c/key.md: error", "env.md: error", "git.md: error")
	wantServed(t, scan(t, open(t, filepath.Join(dir, "entry"))), "own=own")
}

func TestCyclesAndBombsEnd(t *testing.T) {
	eachStore(t, files{"root/a/p.md": "p", "root/a/up": "-> ..", "root/a/self": "-> ."}.create(t), func(t *testing.T, f *Folder) {
		l := scan(t, f)
		wantServed(t, l, "a.p=p")
		wantProblems(t, l, "a/self: warning: the link is not followed: it leads back", "a/up: warning")
	})

	const levels, width = 12, 6
	bomb := files{fmt.Sprintf("root/%d/p.md", levels): "p"}
	for level := range levels {
		for link := range width {
			bomb[fmt.Sprintf("root/%d/%d", level, link)] = fmt.Sprintf("-> ../%d", level+1)
		}
	}
	eachStore(t, bomb.create(t), func(t *testing.T, f *Folder) {
		l := scan(t, f)
		if len(l.Sources) > mostVisits+1 || !strings.Contains(fmt.Sprint(l.Problems), "too many links") {
			t.Errorf("%d sources, %d problems", len(l.Sources), len(l.Problems))
		}
	})
}

func TestALinkMadeAfterTheScanIsNotFollowed(t *testing.T) {
	for _, swap := range []files{{"a/p.md": "-> ../.git/p.md"}, {"a": "-> .git"}, {"a": "-> .."}} {
		dir := files{"p.md": "secret", "root/.git/p.md": "secret"}.create(t)
		root := filepath.Join(dir, "root")
		eachStore(t, dir, func(t *testing.T, f *Folder) {
			must(t, os.RemoveAll(filepath.Join(root, "a")))
			files{"a/p.md": "fine"}.writeTo(t, root)
			l := scan(t, f)
			must(t, os.RemoveAll(filepath.Join(root, "a")))
			swap.writeTo(t, root)
			wantServed(t, l, "")
		})
	}
}

func TestRacingSwapsExposeNothing(t *testing.T) {
	dir := files{".git/p.md": "secret", "_real/p.md": "fine", "_link": "-> .git"}.create(t)
	f, stop := open(t, dir), make(chan struct{})
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for {
			for _, name := range []string{"_real", "_link"} {
				_ = os.Rename(filepath.Join(dir, name), filepath.Join(dir, "a"))
				_ = os.Rename(filepath.Join(dir, "a"), filepath.Join(dir, name))
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	})
	defer swapper.Wait()
	defer close(stop)
	for range 1500 {
		if got := served(scan(t, f)); strings.Contains(got, "secret") {
			t.Fatalf("served %s", got)
		}
	}
}
