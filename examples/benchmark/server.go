package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A server is a running process.
type server struct {
	command *exec.Cmd
	address string // if it serves HTTP
	log     string // the file that has its stderr
}

func (b *bench) launch(command *exec.Cmd) *server {
	log := must(os.CreateTemp(b.dir, "stderr"))
	defer log.Close()
	command.Stderr = log
	check(command.Start())
	s := &server{command: command, log: log.Name()}
	b.servers = append(b.servers, s)
	return s
}

func (b *bench) stopServers() {
	for _, s := range b.servers {
		_ = s.command.Process.Kill()
		_ = s.command.Wait()
	}
	b.servers = nil
}

// onStdio starts a server and completes the handshake.
func (b *bench) onStdio(command *exec.Cmd) *client {
	in, out := must(command.StdinPipe()), must(command.StdoutPipe())
	// Fd makes reads block, which spares each answer a trip through Go's poller.
	out.(*os.File).Fd()
	return newClient(b.launch(command), &stdioLink{in: in, out: bufio.NewReaderSize(out, 1<<20)})
}

// onHTTP starts a server on a free loopback port, and waits until it listens.
func (b *bench) onHTTP(command *exec.Cmd) *server {
	address := freeAddress()
	command.Args = append(command.Args, "--http", address)
	s := b.launch(command)
	s.address = address
	s.await("it listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return s
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// connect opens a connection and a protocol session. The token may be empty.
func (s *server) connect(token string) *client {
	conn := must(net.Dial("tcp", s.address))
	link := &httpLink{conn: conn, in: bufio.NewReaderSize(conn, 64<<10), headers: "Host: " + s.address + "\r\n"}
	if token != "" {
		link.headers += "Authorization: Bearer " + token + "\r\n"
	}
	return newClient(s, link)
}

func (s *server) await(what string, done func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.fail(fmt.Errorf("gave up waiting until %s", what))
		}
	}
}

func (s *server) fail(err error) {
	log, _ := os.ReadFile(s.log)
	check(fmt.Errorf("%s: %w\n%s", s.command, err, log[max(0, len(log)-4000):]))
}

// memory returns resident memory now ("VmRSS") or at its peak ("VmHWM"). Linux only.
func (s *server) memory(field string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.command.Process.Pid))
	var kibibytes int
	_, value, _ := bytes.Cut(status, []byte(field+":"))
	if _, err := fmt.Fscan(strings.NewReader(string(value)), &kibibytes); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%d MiB", kibibytes>>10)
}

// descriptors counts open files. Linux only.
func (s *server) descriptors() string {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.command.Process.Pid))
	if err != nil {
		return "unknown"
	}
	return fmt.Sprint(len(open))
}
