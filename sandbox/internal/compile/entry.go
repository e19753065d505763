package compile

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

// An entry is a folder that holds a manifest, a lock and wazero's cache file.
const (
	manifestName = "manifest"
	lockName     = "lock"
)

var errDamaged = errors.New("the cache entry is damaged")

// A manifest is stored as a gob followed by its checksum.
type manifest struct {
	Key      string
	Info     admit.Info
	Data     []admit.Segment
	Skeleton []byte

	// Native is the path of wazero's file within the entry.
	Native         string
	NativeSize     int64
	NativeChecksum uint32
}

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func (m *manifest) nativePath(dir string) string { return filepath.Join(dir, m.Native) }

// memory estimates what the loaded entry holds.
func (m *manifest) memory() int64 {
	// wazero's decoded form of a skeleton, held once here and once by a runtime.
	// Passive data is only copied.
	const decodedPerByte, copiesOfData = 48, 4
	passive := int64(m.Info.PassiveBytes)
	size := m.NativeSize + (int64(len(m.Skeleton))-passive)*decodedPerByte + passive*copiesOfData
	for _, segment := range m.Data {
		size += int64(len(segment.Bytes))
	}
	return size
}

func (m *manifest) write(dir string) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(m); err != nil {
		return err
	}
	content := binary.LittleEndian.AppendUint32(encoded.Bytes(), checksum(encoded.Bytes()))
	return os.WriteFile(filepath.Join(dir, manifestName), content, 0o600)
}

func decodeManifest(content []byte) (*manifest, error) {
	end := len(content) - crc32.Size
	if end < 0 || checksum(content[:end]) != binary.LittleEndian.Uint32(content[end:]) {
		return nil, errDamaged
	}
	m := &manifest{}
	if gob.NewDecoder(bytes.NewReader(content[:end])).Decode(m) != nil || !filepath.IsLocal(m.Native) {
		return nil, errDamaged
	}
	return m, nil
}

// verify checks every byte of an entry. wazero's own checksum leaves out the
// sizes and function offsets, and it trusts both.
func verify(dir string) (*manifest, os.FileInfo, error) {
	content, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err != nil {
		return nil, nil, err
	}
	m, err := decodeManifest(content)
	if err != nil {
		return nil, nil, err
	}
	native, err := os.Open(m.nativePath(dir))
	if err != nil {
		return nil, nil, err
	}
	defer native.Close()
	sum := crc32.NewIEEE()
	size, err := io.CopyBuffer(sum, io.LimitReader(native, m.NativeSize+1), make([]byte, 128<<10))
	if err != nil || m.Key != filepath.Base(dir) || size != m.NativeSize || sum.Sum32() != m.NativeChecksum {
		return nil, nil, errDamaged
	}
	info, err := native.Stat()
	return m, info, err
}

// publish renames a finished entry to dir, unless another process has put a
// sound one there. If it fails, so does the load that follows.
func publish(staging, dir string) {
	if os.Rename(staging, dir) == nil {
		return
	}
	if _, _, err := verify(dir); err != nil {
		remove(dir)
		_ = os.Rename(staging, dir)
	}
}
