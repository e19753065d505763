package server

import (
	"crypto/tls"
	"fmt"
	"sync"
	"time"
)

// certificate is a key pair that is read again now and then, so that renewing it needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *Log

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
	failing bool
}

// TLS returns a configuration that serves the PEM certificate and key in two files.
func TLS(certFile, keyFile string, log *Log) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log}
	if err := c.read(); err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: c.get}, nil
}

func (c *certificate) read() error {
	c.readAt = time.Now()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("cannot use the certificate %s with the key %s: %w", c.certFile, c.keyFile, err)
	}
	c.current = &pair
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > time.Second {
		err := c.read()
		if err != nil && !c.failing {
			c.log.Error("the last good certificate stays in use", "error", err)
		}
		c.failing = err != nil
	}
	return c.current, nil
}
