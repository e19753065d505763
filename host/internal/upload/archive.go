package upload

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Write writes files as a tar archive, compressed with gzip.
func Write(w io.Writer, files map[string][]byte) error {
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o644}); err != nil {
			return err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), compressed.Close())
}

// Read returns the files of an archive that Write or `tar -cz` made, less those that no prompt
// could read. reserve is asked before each file's bytes are taken into memory.
// The error is a *model.Error.
func Read(body io.Reader, limits Limits, reserve func(bytes int64) error) (map[string][]byte, error) {
	// Headers, padding, skipped files and empty gzip blocks are work too, so both sides of the
	// decompressor are bounded.
	const overhead, slack = 4 << 10, 1 << 20
	most := min(limits.Bytes, math.MaxInt64/4) + int64(limits.Files)*overhead + slack
	r := archiveReader{gatherer: newGatherer(limits), reserve: reserve}
	err := r.read(&meter{Reader: body, most: most + most/100}, most)
	if _, told := errors.AsType[*model.Error](err); err != nil && !told {
		failure := invalid("the upload is not a whole tar archive compressed with gzip, or it stalled")
		failure.Cause = err
		return nil, failure
	}
	return r.Files, err
}

type archiveReader struct {
	*gatherer
	reserve func(bytes int64) error
}

func (r archiveReader) read(body io.Reader, most int64) error {
	decompressed, err := gzip.NewReader(body)
	if err != nil {
		return err
	}
	stream := &meter{Reader: decompressed, most: most}
	archive := tar.NewReader(stream)
	// macOS adds a hidden entry for each file.
	for range 2*r.limits.Files + 1 {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && stream.ended:
			return io.ErrUnexpectedEOF // package tar does not insist on the archive's end mark
		case errors.Is(err, io.EOF):
			_, err := io.Copy(io.Discard, stream) // up to gzip's checksum
			return err
		case err == nil:
			err = r.take(header, archive)
		}
		if err != nil {
			return err
		}
	}
	return r.tooMany()
}

func (r archiveReader) take(header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	name, err := cleanPath(header.Name)
	if err != nil || !folder.Shows(name) {
		return err
	}
	if header.Typeflag != tar.TypeReg {
		return invalid("%s is a link or a special file; an upload holds regular files only", wire.Quote(name))
	}
	if err := r.admit(name, header.Size); err != nil {
		return err
	}
	if err := r.reserve(header.Size + longestPath); err != nil {
		return err
	}
	r.Files[name] = make([]byte, header.Size)
	if _, err = io.ReadFull(content, r.Files[name]); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// A meter fails once too much has been read.
type meter struct {
	io.Reader
	most, count int64
	// ended is set when a read finds nothing more.
	ended bool
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.count += int64(n); m.count > m.most {
		return 0, Failure(model.ErrInputLimit, "the archive is larger than the tenant's quota allows; leave out hidden files and what no prompt needs")
	}
	if errors.Is(err, io.EOF) {
		if m.ended = n == 0; !m.ended {
			return n, nil
		}
	}
	return n, err
}
