package upload_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/host/internal/upload"
)

func limits() upload.Limits { return upload.Limits{Files: 10, Bytes: 1 << 16} }

func file(name string, size int64) tar.Header { return tar.Header{Name: name, Size: size} }

// tarOf fills each file with zeros.
func tarOf(t testing.TB, headers ...tar.Header) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range headers {
		if err := archive.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		_, _ = archive.Write(make([]byte, header.Size))
	}
	_ = archive.Close()
	return out.Bytes()
}

func compress(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func read(body []byte) (map[string][]byte, error) {
	return upload.Read(bytes.NewReader(body), limits(), func(int64) error { return nil })
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	want := map[string][]byte{
		"a.md": []byte("one"), "A.md": {}, "é/日本 語.j2": {0, 255}, "nul/aux.md": {1}, "promptcell.lock": {2},
		strings.Repeat("long", 100): make([]byte, limits().Bytes-7),
	}
	var body bytes.Buffer
	if err := upload.Write(&body, want); err != nil {
		t.Fatal(err)
	}
	got, err := upload.Read(iotest.DataErrReader(iotest.OneByteReader(&body)), limits(), func(int64) error { return nil })
	if err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestHiddenFilesAndFoldersAreDropped(t *testing.T) {
	got, err := read(compress(tarOf(t, tar.Header{Name: "./", Typeflag: tar.TypeDir}, file("./a.md", 0), file("./._a.md", 1),
		file(".env", 1), file("b/.git/config", 1), file("b/Promptcell.toml", 1), file("b/promptcell.lock", 1),
		tar.Header{Name: "node_modules/x", Typeflag: tar.TypeSymlink, Linkname: "y"})))
	if _, kept := got["a.md"]; err != nil || len(got) != 1 || !kept {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadEntriesAreRefused(t *testing.T) {
	archives := [][]tar.Header{
		{{Name: "a.md", Typeflag: tar.TypeSymlink, Linkname: "../b"}},
		{file("b", 1), {Name: "a.md", Typeflag: tar.TypeLink, Linkname: "b"}},
		{{Name: "a.md", Typeflag: tar.TypeFifo}},
		{file("a", 1), file("./a", 1)},
		{file("\u00e9", 1), file("e\u0301", 1)},
		{file("a", 1), file("a/b/c", 1)},
		{file("a/b/c", 1), file("a", 1)},
	}
	for _, name := range []string{"../a", "a/../../b", "a/../b", "/a", "a//b", ".", "", `..\a`, `a\b`, "C:/a", "c:a", "a\nb", "a\x1b[2J", "\xff",
		strings.Repeat("a", 1025), strings.Repeat("a/", 65) + "a"} {
		archives = append(archives, []tar.Header{file(name, 1)})
	}
	for _, headers := range archives {
		if _, err := read(compress(tarOf(t, headers...))); !errors.Is(err, model.ErrInvalidArgument) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("%.40q: got %v", headers[len(headers)-1].Name, err)
		}
	}
}

func TestPartOfAnArchiveIsNeverTakenForOne(t *testing.T) {
	archive := tarOf(t, file("a", 512), file("b", 3), file("c", 0))
	for size := 0; size < len(archive); size += 128 {
		if got, err := read(compress(archive[:size])); !errors.Is(err, model.ErrInvalidArgument) {
			t.Errorf("%d bytes of tar: got %d files, %v", size, len(got), err)
		}
	}
	body := compress(archive)
	for size := range body {
		if got, err := read(body[:size]); !errors.Is(err, model.ErrInvalidArgument) {
			t.Errorf("%d bytes of gzip: got %d files, %v", size, len(got), err)
		}
	}
}

// endless repeats some bytes, and counts them.
type endless struct {
	pattern []byte
	count   int
}

func (e *endless) Read(p []byte) (int, error) {
	if e.count > 8<<20 {
		return 0, errors.New("the limit did not hold")
	}
	n := copy(p, e.pattern[e.count%len(e.pattern):])
	e.count += n
	return n, nil
}

func TestLimitsHoldBeforeMemoryIsTaken(t *testing.T) {
	header := func(h tar.Header) []byte {
		var out bytes.Buffer
		_ = tar.NewWriter(&out).WriteHeader(&h)
		return out.Bytes()
	}
	var many []tar.Header
	for i := range 11 {
		many = append(many, file(fmt.Sprint(i), 0))
	}
	zeros := make([]byte, 1<<20)
	for name, test := range map[string]struct{ start, again []byte }{
		"a huge file":         {header(file("a", 1<<60)), zeros},
		"a huge hidden file":  {header(file(".a", 1<<60)), zeros},
		"one byte too many":   {tarOf(t, file("a", limits().Bytes), file("b", 1)), zeros},
		"many files":          {tarOf(t, many...), zeros},
		"many implied dirs":   {tarOf(t, file(strings.Repeat("a/", 10)+"a", 0)), zeros},
		"endless folders":     {nil, header(tar.Header{Name: "a/", Typeflag: tar.TypeDir})},
		"endless padding":     {tarOf(t, file("a", 1)), zeros},
		"endless gzip blocks": {nil, nil},
	} {
		var reserved int64
		body := io.MultiReader(bytes.NewReader(compress(test.start)), &endless{pattern: compress(test.again)})
		_, err := upload.Read(body, limits(), func(bytes int64) error { reserved += bytes; return nil })
		if !errors.Is(err, model.ErrInputLimit) || reserved > 2*limits().Bytes {
			t.Errorf("%s: got %v after taking %d bytes", name, err, reserved)
		}
	}
}

func TestTheBudgetBoundsUploadsTogether(t *testing.T) {
	var budget upload.Budget
	first, release := budget.Open()
	second, _ := budget.Open()
	if err := errors.Join(first(1<<30), second(1000)); err != nil {
		t.Fatalf("a lone large upload, and a small one beside it: %v", err)
	}
	if err := second(2 << 20); !errors.Is(err, model.ErrOverloaded) {
		t.Errorf("a second large upload: got %v", err)
	}
	if release(); second(2<<20) != nil {
		t.Error("the first upload's share was not given back")
	}
}

func TestLargeRevisionsWaitForRoomAndSmallOnesDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := upload.NewQueue()
		enter := func(bytes int64) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			return queue.Enter(ctx, bytes)
		}
		leave, loneErr := enter(1 << 30)
		if _, err := enter(1000); err != nil || loneErr != nil {
			t.Fatalf("a lone large revision, and a small one beside it: %v, %v", loneErr, err)
		}
		if _, err := enter(2 << 20); err == nil {
			t.Error("a second large revision did not wait")
		}
		time.AfterFunc(time.Minute, leave)
		if _, err := enter(2 << 20); err != nil {
			t.Errorf("the first revision's room was not given back: %v", err)
		}
	})
}

func TestAMisspeltParameterIsRefused(t *testing.T) {
	for _, raw := range []string{"bsae=1", "base=", "base=-1", "base=1&base=2", "prune=yes", "to=1.5", "skill=%0A", "%zz"} {
		if got, err := upload.ParseQuery(raw); !errors.Is(err, model.ErrInvalidArgument) {
			t.Errorf("%s: got %+v, %v", raw, got, err)
		}
	}
}

func FuzzQuery(f *testing.F) {
	f.Add("base=0&prune=true&allow_empty=1&skill=a+b&to=3&before=4&limit=5")
	f.Fuzz(func(t *testing.T, raw string) {
		first, err := upload.ParseQuery(raw)
		if err != nil {
			return
		}
		if second, err := upload.ParseQuery(first.Encode()); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}

func FuzzArchive(f *testing.F) {
	archive := tarOf(f, file("a.md", 3), file("b/é/SKILL.md", 0), file(".c", 1), tar.Header{Name: "d/", Typeflag: tar.TypeDir})
	f.Add(archive, true)
	f.Add(compress(archive), false)
	packer, _ := gzip.NewWriterLevel(nil, gzip.NoCompression) // making one takes longer than the rest
	f.Fuzz(func(t *testing.T, body []byte, isTar bool) {
		if isTar {
			var packed bytes.Buffer
			packer.Reset(&packed)
			_, _ = packer.Write(withChecksums(body))
			_ = packer.Close()
			body = packed.Bytes()
		}
		files, err := read(body)
		if _, told := errors.AsType[*model.Error](err); err != nil && !told {
			t.Fatalf("the error %v is not for the publisher", err)
		}
		if size := (upload.Folder{Files: files}).Size(); size > limits().Bytes || len(files) > limits().Files {
			t.Fatalf("%d files of %d bytes were let in", len(files), size)
		}
		listing, err := folder.Files(files, "").Scan(t.Context())
		if err != nil || len(listing.Paths()) != len(files) {
			t.Fatalf("a scan of %q finds %q, %v", files, listing.Paths(), err)
		}
		for _, name := range listing.Paths() {
			if _, ok := files[name]; !ok || !filepath.IsLocal(name) || strings.Contains(name, `\`) {
				t.Errorf("the path %q was let in", name)
			}
		}
	})
}

// withChecksums repairs each header's checksum, which no mutation would get past.
func withChecksums(archive []byte) []byte {
	archive = bytes.Clone(archive)
	for block := archive; len(block) >= 512; block = block[512:] {
		if string(block[257:262]) == "ustar" {
			sum := 0
			copy(block[148:156], "        ")
			for _, b := range block[:512] {
				sum += int(b)
			}
			copy(block[148:], fmt.Sprintf("%06o\x00", sum))
		}
	}
	return archive
}
