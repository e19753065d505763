// Package pgtest gives a test its own PostgreSQL server on loopback, to stop and start at will.
package pgtest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

// Password is the superuser's. Tests look for it where it must not be.
const Password = "pg-s3cret-w0rd"

// Server is a cluster in a temporary folder.
type Server struct {
	t         testing.TB
	bin, dir  string
	port      int
	as        func(*exec.Cmd)
	running   bool
	databases atomic.Int32
}

// Start creates a cluster and starts it, or calls [testenv.Missing].
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: findPrograms(t), port: freePort(t)}
	// Another user cannot enter t.TempDir.
	dir, err := os.MkdirTemp("", "promptcell-pg")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Crash()
		_ = os.RemoveAll(dir)
	})
	s.dir, s.as = dir, unprivileged(t, dir)
	testenv.Write(t, filepath.Join(dir, "password"), []byte(Password))
	s.run("initdb", "-D", "data", "-U", "postgres", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8")
	// With synchronous_commit off, a crash loses each commit that did not ask for more.
	testenv.Write(t, filepath.Join(dir, "data", "postgresql.auto.conf"), fmt.Appendf(nil, `
		listen_addresses = '127.0.0.1'
		port = %d
		unix_socket_directories = ''
		shared_buffers = 16MB
		fsync = off
		synchronous_commit = off
		wal_writer_delay = 10s
		`, s.port))
	s.Resume()
	return s
}

func findPrograms(t testing.TB) string {
	t.Helper()
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1])
	}
	path, err := exec.LookPath("postgres")
	if err != nil {
		testenv.Missing(t, "a PostgreSQL server (Debian's package postgresql)")
	}
	return filepath.Dir(path)
}

// freePort keeps below the ports that the system hands out, one of which another test could
// get while this server is down.
func freePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := 10_000 + rand.IntN(20_000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

func (s *Server) run(program string, arguments ...string) {
	s.t.Helper()
	command := exec.Command(filepath.Join(s.bin, program), arguments...)
	command.Dir, command.Env = s.dir, append(os.Environ(), "PGPASSWORD="+Password)
	s.as(command)
	testenv.Run(s.t, command)
}

// NewDatabase creates an empty database and returns its URL.
func (s *Server) NewDatabase() string {
	s.t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	s.run("createdb", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-U", "postgres", name)
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.port, name)
}

// Crash stops the server without letting it write anything more.
func (s *Server) Crash() {
	s.t.Helper()
	if s.running {
		s.running = false
		s.run("pg_ctl", "-D", "data", "-w", "-m", "immediate", "stop")
	}
}

// Resume starts the server and waits until it takes connections.
func (s *Server) Resume() {
	s.t.Helper()
	s.run("pg_ctl", "-D", "data", "-w", "-l", "log", "start")
	s.running = true
}
