package compile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/tetratelabs/wazero"
	"golang.org/x/sys/cpu"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

// format changes with the manifest, the job or the way that code is built.
const format = 3

// wazero notes its own version on first use, in a variable with no lock. This makes that use
// before any goroutine can. It fails, having done nothing else, since the path is no folder.
func init() { _, _ = wazero.NewCompilationCacheWithDir(os.DevNull) }

// An identity names all that an entry depends on besides the module.
type identity struct {
	// build must be the same in the process that compiles and the one that runs.
	build string
	// recorded is false in a test binary, which lists no dependencies. wazero
	// then labels its files differently, though the code is the same.
	recorded bool
}

func ownIdentity() identity {
	version, recorded := wazeroVersion()
	features := fmt.Append(nil, cpu.X86.HasSSE41, cpu.X86.HasBMI1, cpu.X86.HasBMI2, cpu.X86.HasPOPCNT, cpu.ARM64.HasATOMICS)
	return identity{
		build: fmt.Sprintf("format %d, rewriter %d, wazero %s, %s/%s, CPU %08x",
			format, admit.Version, version, runtime.GOOS, runtime.GOARCH, checksum(features)),
		recorded: recorded,
	}
}

func wazeroVersion() (version string, recorded bool) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path != "github.com/tetratelabs/wazero" {
				continue
			}
			if dep.Replace != nil {
				return dep.Replace.Path + "@" + dep.Replace.Version, true
			}
			return dep.Version, true
		}
	}
	// The path of a module's source holds its version too.
	function := runtime.FuncForPC(reflect.ValueOf(wazero.NewRuntime).Pointer())
	file, _ := function.FileLine(function.Entry())
	if match := regexp.MustCompile(`/wazero@([^/]+)/`).FindStringSubmatch(file); match != nil {
		return match[1], false
	}
	return "unknown", false
}

func (id identity) key(digest [32]byte) string {
	sum := sha256.Sum256(fmt.Append(nil, id))
	return fmt.Sprintf("%x-%x", digest, sum[:6])
}

// makeNativeDir has wazero make its folder in the empty dir, and returns its name.
func makeNativeDir(ctx context.Context, dir string) (string, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return "", err
	}
	defer cache.Close(ctx)
	made, err := os.ReadDir(dir)
	if len(made) == 0 {
		return "", fmt.Errorf("wazero's folder has gone: %w", err)
	}
	return made[0].Name(), nil
}

// labelOf returns the version that wazero expects of the files in its folder.
func labelOf(nativeDir string) string {
	return strings.TrimSuffix(strings.TrimPrefix(nativeDir, "wazero-"), "-"+runtime.GOARCH+"-"+runtime.GOOS)
}
