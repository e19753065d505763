package folder

import (
	"context"
	"fmt"
	"hash/maphash"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/promptcell/promptcell/internal/testenv"
)

// watched is a folder under watch, and what each call of changed found in it.
type watched struct {
	t     *testing.T
	loads chan string
}

func startWatch(t *testing.T, f *Folder, watch func(*Folder, context.Context, func()) error, describe func(*Listing) string) watched {
	f.recheck = time.Hour // or it would make up for a lost event
	w := watched{t, make(chan string, 1000)}
	var running sync.WaitGroup
	running.Go(func() {
		err := watch(f, t.Context(), func() {
			if l, err := f.Scan(t.Context()); err != nil {
				w.loads <- "unreadable"
			} else {
				w.loads <- describe(l)
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	return w
}

func (w watched) await(want string) {
	w.t.Helper()
	timeout := time.After(time.Minute)
	for last := "nothing"; last != want; {
		select {
		case last = <-w.loads:
		case <-timeout:
			w.t.Fatalf("the last load found %q, want %q", last, want)
		}
	}
}

// withoutWatchers is Watch on a system that has none left.
func withoutWatchers(f *Folder, ctx context.Context, changed func()) error { //nolint:revive // the shape of a method expression
	return f.watch(ctx, changed, func() (*fsnotify.Watcher, error) { return nil, syscall.EMFILE })
}

// step changes a folder, after which it should serve want.
type step struct {
	write  files
	rename [][2]string
	remove string
	want   string
}

func (s step) apply(t *testing.T, dir string) {
	if s.remove != "" {
		must(t, os.RemoveAll(filepath.Join(dir, s.remove)))
	}
	s.write.writeTo(t, dir)
	for _, names := range s.rename {
		must(t, os.Rename(filepath.Join(dir, names[0]), filepath.Join(dir, names[1])))
	}
}

func TestWatchFollowsChanges(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	defer running.Wait()
	for name, steps := range map[string][]step{
		"files": {
			{write: files{"root/a.md": "1"}, want: "a=1"},
			{write: files{"root/.a.md.tmp": "2"}, rename: [][2]string{{"root/.a.md.tmp", "root/a.md"}}, want: "a=2"},
			{write: files{"root/a.md": "3"}, want: "a=3"},
			{rename: [][2]string{{"root/a.md", "root/b.md"}}, want: "b=3"},
			{remove: "root/b.md", want: ""},
		},
		"subfolders": {
			{write: files{"root/.keep": ""}, want: ""},
			{write: files{"root/x/y/a.md": "1"}, want: "x.y.a=1"},
			{rename: [][2]string{{"root/x", "root/z"}}, want: "z.y.a=1"},
			{write: files{"root/z/y/a.md": "2"}, want: "z.y.a=2"},
			{remove: "root/z", write: files{"root/z/y/a.md": "3"}, want: "z.y.a=3"},
			{write: files{"root/z/y/a.md": "4"}, want: "z.y.a=4"},
		},
		"replaced root": {
			{write: files{"root/a.md": "1"}, want: "a=1"},
			{write: files{"new/a.md": "2"}, rename: [][2]string{{"root", "old"}, {"new", "root"}}, want: "a=2"},
			{remove: "root", want: "unreadable"},
			{write: files{"root/a.md": "3"}, want: "a=3"},
			{write: files{"root/a.md": "4"}, want: "a=4"},
		},
		"swapped root": {
			{write: files{"v1/a.md": "1", "v2/a.md": "2", "current": "-> v1", "root": "-> current"}, want: "a=1"},
			{write: files{"next": "-> v2"}, rename: [][2]string{{"next", "current"}}, want: "a=2"},
			{write: files{"v2/a.md": "3"}, want: "a=3"},
		},
		"ConfigMap": {
			{write: files{"root/..1/a.md": "1", "root/..data": "-> ..1", "root/a.md": "-> ..data/a.md"}, want: "a=1"},
			{write: files{"root/..2/a.md": "2", "root/..tmp": "-> ..2"}, rename: [][2]string{{"root/..tmp", "root/..data"}}, want: "a=2"},
			{write: files{"root/..3/a.md": "3", "root/..tmp": "-> ..3"}, rename: [][2]string{{"root/..tmp", "root/..data"}}, remove: "root/..1", want: "a=3"},
		},
		"allowed links": {
			{write: files{"allowed/d/b.md": "1", "root/a.md": "-> ../allowed/a.md", "root/d": "-> ../allowed/d"}, want: "d.b=1"},
			{write: files{"allowed/a.md": "1"}, want: "a=1 d.b=1"},
			{write: files{"allowed/tmp": "2"}, rename: [][2]string{{"allowed/tmp", "allowed/a.md"}}, want: "a=2 d.b=1"},
			{write: files{"allowed/d/b.md": "2"}, want: "a=2 d.b=2"},
		},
	} {
		for how, watch := range map[string]func(*Folder, context.Context, func()) error{"events": (*Folder).Watch, "polling": withoutWatchers} {
			// These wait far more than they work, so they all run at once.
			running.Go(func() {
				t.Run(name+"/"+how, func(t *testing.T) {
					dir := files{"allowed/.keep": ""}.create(t)
					steps[0].apply(t, dir)
					w := startWatch(t, open(t, filepath.Join(dir, "root"), filepath.Join(dir, "allowed")), watch, served)
					w.await(steps[0].want)
					for _, s := range steps[1:] {
						s.apply(t, dir)
						w.await(s.want)
					}
				})
			})
		}
	}
}

func TestWatchSurvivesCheckoutAndSlowCopies(t *testing.T) {
	t.Parallel()
	dir := files{"a/p.md": "1"}.create(t)
	git := func(arguments string) {
		command := exec.Command(testenv.Program(t, "git"), strings.Fields("-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false "+arguments)...)
		command.Dir = dir
		testenv.Run(t, command)
	}
	for _, arguments := range []string{"init -b one", "add .", "commit -m one", "checkout -b two", "mv a b", "commit -m two"} {
		git(arguments)
	}
	w := startWatch(t, open(t, dir), (*Folder).Watch, served)
	w.await("b.p=1")
	git("checkout one")
	w.await("a.p=1")

	copied, err := os.Create(filepath.Join(dir, "a", "q.wasm"))
	must(t, err)
	defer copied.Close()
	for _, want := range []string{"a.p=1 a.q=half", "a.p=1 a.q=halfhalf"} {
		_, err = copied.WriteString("half")
		must(t, err)
		w.await(want)
	}
}

func TestWatchOfOneFileReachesWhatItReads(t *testing.T) {
	t.Parallel()
	dir := files{"a.j2": "a", "a/x/1.txt": "", "b/x/1.txt": ""}.create(t)
	w := startWatch(t, open(t, filepath.Join(dir, "a.j2")), (*Folder).Watch, func(l *Listing) string {
		matches, _ := l.Glob("a.j2", strings.TrimPrefix(served(l), "a=")+"/**")
		return fmt.Sprint(served(l), matches)
	})
	w.await("a=a[a/x/1.txt]")
	for _, s := range []step{
		{write: files{"a/x/2.txt": ""}, remove: "a/x/1.txt", want: "a=a[a/x/2.txt]"},
		{remove: "a.j2", want: "unreadable"},
		{write: files{"a.j2": "b"}, want: "a=b[b/x/1.txt]"},
		{remove: "b/x/1.txt", want: "a=b[]"},
	} {
		s.apply(t, dir)
		w.await(s.want)
	}
}

// TestBursts feeds a watch its events under a fake clock, so that it can count calls exactly.
func TestBursts(t *testing.T) {
	dir := files{"a.md": ""}.create(t)
	synctest.Test(t, func(t *testing.T) {
		events := make(chan fsnotify.Event, 100)
		w := &watch{folder: open(t, dir), notifier: &fsnotify.Watcher{}, events: events}
		w.seed = maphash.MakeSeed()
		w.seen = w.look(t.Context())
		var calls atomic.Int64
		go func() {
			for t.Context().Err() == nil {
				w.awaitChange(t.Context())
				w.awaitQuiet(t.Context())
				calls.Add(1)
			}
		}()
		callsAfter := func(writes int, name string, wait time.Duration) int64 {
			for range writes {
				events <- fsnotify.Event{Name: filepath.Join(dir, name), Op: fsnotify.Write}
				time.Sleep(10 * time.Millisecond)
			}
			time.Sleep(wait)
			synctest.Wait()
			return calls.Swap(0)
		}
		if n := callsAfter(40, "a.md", time.Second); n != 1 {
			t.Errorf("a burst caused %d calls", n)
		}
		for _, name := range []string{".git", "node_modules", ".a.md.swp"} {
			if n := callsAfter(5, name, time.Minute); n != 0 {
				t.Errorf("%s caused %d calls", name, n)
			}
		}
		if n := callsAfter(500, "a.md", 0); n < 5 || n > 10 {
			t.Errorf("five seconds of writing caused %d calls", n)
		}
		callsAfter(0, "", time.Second)
		files{"b.md": ""}.writeTo(t, dir)
		if n := callsAfter(0, "", 2*recheckEvery); n == 0 {
			t.Error("a change without an event was never seen")
		}
	})
}

func TestAChangeDuringACallCausesAnother(t *testing.T) {
	t.Parallel()
	for _, watch := range []func(*Folder, context.Context, func()) error{(*Folder).Watch, (*Folder).Poll} {
		dir := files{"a.md": "1"}.create(t)
		edit := sync.OnceFunc(func() { files{"a.md": "22"}.writeTo(t, dir) })
		startWatch(t, open(t, dir), watch, func(l *Listing) string {
			defer edit()
			return served(l)
		}).await("a=22")
	}
}

func TestASurveyHoldsUntilSomethingChanges(t *testing.T) {
	t.Parallel()
	for _, change := range []step{
		{write: files{"root/a/p.md": "2"}}, {write: files{"root/a/new.md": ""}}, {remove: "root/a/p.md"},
		{write: files{"allowed/missing.md": ""}}, {rename: [][2]string{{"root", "old"}}},
	} {
		dir := files{"root/a/p.md": "1", "root/l.md": "-> ../allowed/missing.md", "allowed/.keep": ""}.create(t)
		f := open(t, filepath.Join(dir, "root"), filepath.Join(dir, "allowed"))
		var s survey
		// Only time settles new files.
		for deadline, ticks := time.Now().Add(time.Minute), time.Tick(20*time.Millisecond); !s.holds(); <-ticks {
			if s = f.survey(t.Context(), maphash.MakeSeed(), nil); time.Now().After(deadline) {
				t.Fatal("a survey of a folder at rest does not hold")
			}
		}
		if change.apply(t, dir); s.holds() {
			t.Errorf("it holds after %v", change)
		}
	}
}

func TestHiddenFoldersAreNotWatched(t *testing.T) {
	dir := files{"a/p.md": "", ".git/objects/x": "", "a/node_modules/m/x": ""}.create(t)
	var got []string
	open(t, dir).survey(t.Context(), maphash.MakeSeed(), func(dir place) { got = append(got, dir.path) })
	if fmt.Sprint(got) != "[. a]" {
		t.Errorf("watched %v", got)
	}
}
