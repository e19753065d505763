package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

// A link carries one message at a time, with as little work of its own as it can, so that
// the times are the server's. An answer is valid until the next exchange.
type link interface {
	exchange(message []byte, answered bool) ([]byte, error)
	Close() error
}

type stdioLink struct {
	in   io.WriteCloser
	out  *bufio.Reader
	line []byte
}

func (l *stdioLink) Close() error { return l.in.Close() }

func (l *stdioLink) exchange(message []byte, answered bool) ([]byte, error) {
	if _, err := l.in.Write(message); err != nil || !answered {
		return nil, err
	}
	for l.line = l.line[:0]; ; {
		part, err := l.out.ReadSlice('\n')
		l.line = append(l.line, part...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil && len(l.line) < 200 && bytes.Contains(l.line, []byte(`"notifications/`)):
			l.line = l.line[:0]
		default:
			return l.line, err
		}
	}
}

type httpLink struct {
	conn      net.Conn
	in        *bufio.Reader
	headers   string
	inSession bool
	request   []byte
	body      bytes.Buffer
}

func (l *httpLink) Close() error { return l.conn.Close() }

func (l *httpLink) exchange(message []byte, _ bool) ([]byte, error) {
	l.request = fmt.Appendf(l.request[:0], "POST /mcp HTTP/1.1\r\n%sContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s", l.headers, len(message), message)
	if _, err := l.conn.Write(l.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(l.in, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if !l.inSession {
		l.inSession = true
		l.headers += "Mcp-Protocol-Version: " + protocolVersion + "\r\n"
		if id := response.Header.Get("Mcp-Session-Id"); id != "" {
			l.headers += "Mcp-Session-Id: " + id + "\r\n"
		}
	}
	l.body.Reset()
	if _, err := l.body.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s: %s", response.Status, &l.body)
	}
	if response.Header.Get("Content-Type") == "text/event-stream" {
		_, data, _ := bytes.Cut(l.body.Bytes(), []byte("data: {"))
		return append([]byte("{"), data...), nil
	}
	return l.body.Bytes(), nil
}
