package chain

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
)

func open(t testing.TB, path string) *File {
	t.Helper()
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func object(n int) []byte { return fmt.Appendf(nil, `{"format":1,"id":"%04x","text":"call %d"`, n, n) }

func add(t testing.TB, f *File, numbers ...int) {
	t.Helper()
	for _, n := range numbers {
		if err := f.Append(object(n)); err != nil {
			t.Error(err)
		}
	}
}

// logOf returns a closed log of the records 1 to n, and its lines with their ends.
func logOf(t testing.TB, n int) (path string, lines []string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "audit.jsonl")
	f := open(t, path)
	for i := range n {
		add(t, f, i+1)
	}
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	return path, slices.Collect(strings.Lines(string(testenv.Read(t, path))))
}

func wantWhole(t testing.TB, records int, paths ...string) Summary {
	t.Helper()
	summary, err := Verify(t.Context(), paths, "")
	if err != nil || summary.Records != records {
		t.Fatalf("verified %d records with error %v, want %d", summary.Records, err, records)
	}
	return summary
}

func wantBroken(t *testing.T, head string, paths []string, words ...string) {
	t.Helper()
	_, err := Verify(t.Context(), paths, head)
	if !errors.Is(err, ErrBroken) {
		t.Fatalf("got %v, want a broken chain", err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

// rehash gives a line the hash that the documentation says it has.
func rehash(line string) string {
	hashed := line[:strings.LastIndex(line, `,"hash":`)]
	return fmt.Sprintf(`%s,"hash":"%x"}`+"\n", hashed, sha256.Sum256([]byte(hashed)))
}

func TestLinesAreJSONWithTheDocumentedHash(t *testing.T) {
	path, lines := logOf(t, 3)
	prev := strings.Repeat("0", 64)
	for i, line := range lines {
		var got struct {
			Seq        int
			First      bool
			Prev, Hash string
		}
		if err := json.Unmarshal([]byte(line), &got); err != nil {
			t.Fatal(err)
		}
		if got.Seq != i+1 || got.First != (i == 0) || got.Prev != prev || rehash(line) != line {
			t.Errorf("line %d is %s", i+1, line)
		}
		prev = got.Hash
	}
	if head := wantWhole(t, 3, path).Head; head != prev {
		t.Errorf("the head is %s, want %s", head, prev)
	}
}

func TestVerifyNamesTheFirstFault(t *testing.T) {
	path, l := logOf(t, 5)
	edited := strings.Replace(l[2], "call 3", "call 9", 1)
	for name, c := range map[string]struct{ lines, words []string }{
		"edited":         {[]string{l[0], l[1], edited, l[3]}, []string{":3 (id 0003)", "edited"}},
		"edited last":    {[]string{l[0], l[1], edited}, []string{":3 ", "edited"}},
		"rehashed":       {[]string{l[0], l[1], rehash(edited), l[3]}, []string{":3 (id 0003)", "new hash"}},
		"removed":        {[]string{l[0], l[1], l[3], l[4]}, []string{":3 ", "record 3 was removed"}},
		"two removed":    {[]string{l[0], l[3], l[4]}, []string{":2 ", "records 2 to 3 were removed"}},
		"first removed":  {l[1:], []string{":1 ", "removed"}},
		"swapped":        {[]string{l[0], l[2], l[1], l[3]}, []string{":2 ", "reordered", "audit.jsonl:3"}},
		"first swapped":  {[]string{l[1], l[0], l[2]}, []string{":1 ", "reordered"}},
		"repeated":       {[]string{l[0], l[1], l[1], l[2]}, []string{":3 ", "repeated"}},
		"inserted":       {[]string{l[0], "{}\n", l[1]}, []string{":2:", "inserted"}},
		"cut short":      {[]string{l[0], l[1][:40] + "\n", l[2]}, []string{":2 ", "edited"}},
		"another's text": {[]string{"shopping list"}, []string{":1:", "no audit log"}},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Write(t, path, []byte(strings.Join(c.lines, "")))
			wantBroken(t, "", []string{path}, c.words...)
		})
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	path, lines := logOf(t, 2)
	head, whole := wantWhole(t, 2, path).Head, []byte(strings.Join(lines, ""))
	for i := range whole {
		changed := bytes.Clone(whole)
		changed[i] ^= 1
		testenv.Write(t, path, changed)
		wantBroken(t, head, []string{path})
	}
}

func TestAKeptHeadExposesACutTail(t *testing.T) {
	path, lines := logOf(t, 3)
	head := wantWhole(t, 3, path).Head
	add(t, open(t, path), 4)
	if _, err := Verify(t.Context(), []string{path}, head); err != nil {
		t.Errorf("a log that grew: %v", err)
	}
	testenv.Write(t, path, []byte(lines[0]+lines[1]))
	wantWhole(t, 2, path)
	wantBroken(t, head, []string{path}, "cut off")
	if _, err := Verify(t.Context(), []string{path}, "abc"); err == nil || errors.Is(err, ErrBroken) {
		t.Errorf("a malformed head gave %v", err)
	}
}

func TestALogSavedOnWindowsVerifiesAndGrows(t *testing.T) {
	path, lines := logOf(t, 3)
	testenv.Write(t, path, []byte(byteOrderMark+strings.ReplaceAll(strings.Join(lines, ""), "\n", "\r\n")))
	add(t, open(t, path), 4)
	wantWhole(t, 4, path)
}

func TestBlankLinesBreakNothing(t *testing.T) {
	path, lines := logOf(t, 2)
	testenv.Write(t, path, []byte(lines[0]+" \t\r\n"+lines[1]+"\n\n"))
	wantWhole(t, 2, path)
	add(t, open(t, path), 3)
	wantWhole(t, 3, path)
}

func TestATornLineIsMovedAside(t *testing.T) {
	_, lines := logOf(t, 3)
	for _, kept := range []int{0, 2} {
		last := lines[kept]
		for _, fragment := range []string{last[:1], last[:30], last[:len(last)-2], "\x00\x00\x00", last[:30] + strings.Repeat("x", 20_000)} {
			path := filepath.Join(t.TempDir(), "audit.jsonl")
			testenv.Write(t, path, []byte(strings.Join(lines[:kept], "")+fragment))
			if torn := wantWhole(t, kept, path).Torn; len(torn) != 1 {
				t.Errorf("torn lines: %v", torn)
			}
			add(t, open(t, path), 7)
			if torn := wantWhole(t, kept+1, path).Torn; len(torn) != 0 {
				t.Errorf("torn lines after a start: %v", torn)
			}
			if got := string(testenv.Read(t, path+TornSuffix)); got != fragment+"\n" {
				t.Errorf("kept %.50q of %.50q", got, fragment)
			}
		}
	}
}

func TestARecordWithoutItsLineEndIsKept(t *testing.T) {
	path, lines := logOf(t, 2)
	testenv.Write(t, path, []byte(strings.TrimSpace(strings.Join(lines, ""))))
	wantWhole(t, 2, path)
	add(t, open(t, path), 3)
	wantWhole(t, 3, path)
}

func TestAWriterGoesOnPastDamage(t *testing.T) {
	path, lines := logOf(t, 2)
	testenv.Write(t, path, []byte(strings.Join(lines, "")+"junk\n\n"))
	add(t, open(t, path), 3)
	wantBroken(t, "", []string{path}, ":3:")
	testenv.Write(t, path, bytes.Replace(testenv.Read(t, path), []byte("junk\n\n"), nil, 1))
	wantWhole(t, 3, path)
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	testenv.Write(t, path, []byte("no line end"))
	before, _ := os.Stat(path)
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "not an audit log") {
		t.Errorf("got %v", err)
	}
	after, _ := os.Stat(path)
	if beside, _ := os.ReadDir(filepath.Dir(path)); len(beside) != 1 || after.Mode() != before.Mode() || after.Size() != before.Size() {
		t.Errorf("the folder now has %v, and the file is %v", beside, after)
	}
}

func TestFilesBecomePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the folder's access list decides")
	}
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	testenv.Write(t, path, nil)
	open(t, path)
	for _, name := range []string{path, path + HeadSuffix} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

// Each File has its own descriptors, so they lock each other out as processes do.
func TestWritersShareALogThatIsRotatedUnderThem(t *testing.T) {
	const writers, each = 4, 300
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	paths := []string{path}
	var group sync.WaitGroup
	for w := range writers {
		f := open(t, path)
		group.Go(func() {
			for i := range each {
				if add(t, f, i); w == 0 && i%50 == 25 {
					paths = append(paths, fmt.Sprintf("%s.%d", path, i))
					if err := os.Rename(path, paths[len(paths)-1]); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()
	wantWhole(t, writers*each, paths...)
	for _, one := range paths {
		if _, err := Verify(t.Context(), []string{one}, ""); err != nil {
			t.Errorf("alone: %v", err)
		}
	}
	wantBroken(t, "", slices.Delete(paths, 3, 4), "removed")
}

func TestTheChainSurvivesCopyTruncateAndARestart(t *testing.T) {
	path, _ := logOf(t, 2)
	a, b := open(t, path), open(t, path)
	add(t, b, 3)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(testenv.Read(t, path))
	_ = zipper.Close()
	testenv.Write(t, path+".2.gz", zipped.Bytes())
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	add(t, a, 4)
	add(t, b, 5)
	if err := errors.Join(a.Close(), b.Close(), os.Rename(path, path+".1")); err != nil {
		t.Fatal(err)
	}
	add(t, open(t, path), 6)
	wantWhole(t, 6, path, path+".1", path+".2.gz")
	if first := wantWhole(t, 1, path).First; first != 6 {
		t.Errorf("the last file starts at %d", first)
	}
}

func TestARotationAfterAKillBetweenTheTwoWrites(t *testing.T) {
	path, _ := logOf(t, 2)
	behind := testenv.Read(t, path+HeadSuffix)
	add(t, open(t, path), 3)
	testenv.Write(t, path+HeadSuffix, behind)
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	add(t, open(t, path), 4)
	wantWhole(t, 4, path, path+".1")
}

func TestAppendFailsWhileThePathIsUnusable(t *testing.T) {
	path, _ := logOf(t, 1)
	f := open(t, path)
	if err := errors.Join(os.Rename(path, path+".1"), os.Mkdir(path, 0o700)); err != nil {
		t.Fatal(err)
	}
	if err := f.Append(object(2)); err == nil {
		t.Error("a record was accepted with nowhere to go")
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	add(t, f, 2)
	wantWhole(t, 2, path, path+".1")
}

func TestAStuckHolderOfTheLockFailsTheWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, _ := logOf(t, 1)
		stuck, f := open(t, path), open(t, path)
		if _, err := stuck.lock(); err != nil {
			t.Fatal(err)
		}
		if err := f.Append(object(2)); err == nil || !strings.Contains(err.Error(), "another process") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAFailedSyncShowsWithinASecondAndLastsUntilRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, _ := logOf(t, 1)
		f := open(t, path)
		add(t, f, 2)
		reader, writer, err := os.Pipe() // which cannot be synced
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		defer writer.Close()
		f.mu.Lock()
		disk := f.log.File
		f.log.File = reader
		f.mu.Unlock()
		time.Sleep(time.Second)
		f.mu.Lock()
		f.log.File = disk
		f.mu.Unlock()
		if err := f.Append(object(3)); err == nil || !strings.Contains(err.Error(), "did not reach the disk") {
			t.Errorf("got %v", err)
		}
		if err := os.Rename(path, path+".1"); err != nil {
			t.Fatal(err)
		}
		add(t, f, 3)
	})
}

// FuzzLog checks that whatever a file holds, a start loses no record that verified and keeps
// a whole chain whole.
func FuzzLog(f *testing.F) {
	path, lines := logOf(f, 3)
	f.Add([]byte(strings.Join(lines, "")))
	f.Add([]byte(lines[0] + lines[2] + lines[1]))
	f.Add([]byte(lines[0] + lines[1][:50]))
	f.Add([]byte(byteOrderMark + lines[0] + "\r"))
	f.Fuzz(func(t *testing.T, content []byte) {
		testenv.Write(t, path, content)
		_ = os.Remove(path + TornSuffix)
		before, broken := Verify(t.Context(), []string{path}, "")
		log, err := Open(path)
		if err != nil {
			if !bytes.Equal(testenv.Read(t, path), content) {
				t.Fatal("a refused file was changed")
			}
			return
		}
		defer log.Close()
		if add(t, log, 9); broken == nil {
			wantWhole(t, before.Records+1, path)
		}
	})
}
