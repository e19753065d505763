package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"

	"github.com/promptcell/promptcell/host/internal/audit/private"
)

const minKeySize = 32

// A key is the secret behind the hashes of calls with sensitive values. Without it, a
// guess at a value cannot be tested against the log.
type key []byte

func newKey() key {
	secret := make([]byte, minKeySize)
	_, _ = rand.Read(secret) // documented never to fail
	return hex.AppendEncode(nil, secret)
}

// openKey returns the key in a file, making one if need be. Processes that start together
// each append a line, and all take the first.
func openKey(path string) (key, error) {
	file, err := private.Open(path, os.O_APPEND, nil)
	if err != nil {
		return nil, err
	}
	if size, _ := file.Current(); size == 0 {
		_, err = file.Write(append(newKey(), '\n'))
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	k, err := readKey(path)
	if err != nil {
		return nil, fmt.Errorf("%w; restore it, or delete it to get a new one", err)
	}
	return k, nil
}

// readKey returns the first line of a file.
func readKey(path string) (key, error) {
	text, err := private.Read(path, 1<<20)
	if err != nil {
		return nil, err
	}
	line, _, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n"))
	if line = bytes.TrimSpace(line); len(line) < minKeySize {
		return nil, fmt.Errorf("%s holds no key of at least %d characters", path, minKeySize)
	}
	return line, nil
}

// findKeys returns, by id, the given key or else those beside the logs. The map is never nil.
func findKeys(given key, logs []string) (map[string]key, error) {
	if given != nil {
		return map[string]key{given.id(): given}, nil
	}
	keys := map[string]key{}
	paths, err := companions(logs, keySuffix)
	for _, path := range paths {
		var k key
		if k, err = readKey(path); err == nil {
			keys[k.id()] = k
		}
	}
	if len(keys) > 0 {
		return keys, nil
	}
	return keys, err
}

// id names the key in records, so that a wrong key is not taken for a wrong result.
func (k key) id() string { return hex.EncodeToString(k.hash("key", "").Sum(nil)[:8]) }

// hash takes in the record's ID, so that equal values in two records cannot be linked.
func (k key) hash(purpose, id string) hash.Hash {
	h := hmac.New(sha256.New, k)
	f := framer{sum: h}
	f.texts(purpose, id)
	f.flush()
	return h
}
