package compile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/cpu"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

// An entry is a folder that holds a manifest, a lock and wazero's cache file.
const (
	// format changes with the manifest, the job or the way that code is built.
	format = 1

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

// buildIdentity names all that native code depends on besides the module.
func buildIdentity() string {
	engine := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path != "github.com/tetratelabs/wazero" {
				continue
			}
			engine = dep.Version
			if dep.Replace != nil {
				engine += " replaced by " + dep.Replace.Path + dep.Replace.Version
			}
		}
	}
	features := checksum(fmt.Append(nil, cpu.X86.HasSSE41, cpu.X86.HasBMI1, cpu.X86.HasBMI2, cpu.X86.HasPOPCNT, cpu.ARM64.HasATOMICS))
	return fmt.Sprintf("format %d, rewriter %d, wazero %s, %s/%s, CPU %08x",
		format, admit.Version, engine, runtime.GOOS, runtime.GOARCH, features)
}

func entryKey(build string, digest [32]byte) string {
	sum := sha256.Sum256([]byte(build))
	return fmt.Sprintf("%x-%x", digest, sum[:6])
}

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func (m *manifest) nativePath(dir string) string { return filepath.Join(dir, m.Native) }

// memory estimates what the loaded entry holds.
func (m *manifest) memory() int64 {
	// wazero's decoded form of a skeleton, held once here and once by a runtime.
	const decodedPerByte = 48
	size := m.NativeSize + int64(len(m.Skeleton))*decodedPerByte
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
