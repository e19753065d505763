package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/promptcell/promptcell/internal/text"
)

// largestValueFile stops an endless input. The prompt's own limit is checked by the host.
const largestValueFile = 256 << 20

// ParseValues reads words of the form key=value. A value of @FILE is that file's text, @- is
// standard input, and @@ stands for a leading @.
func ParseValues(ctx context.Context, words []string) (map[string]string, error) {
	values, readsInput := map[string]string{}, false
	for _, word := range words {
		key, value, found := strings.Cut(word, "=")
		if !found || key == "" {
			return nil, Usagef(`%q is not key=value; quote a value that has spaces, as in input="two words"`, text.Line(word))
		}
		if _, repeated := values[key]; repeated {
			return nil, Usagef("the argument %q is given twice", key)
		}
		if value == "@-" && readsInput {
			return nil, Usagef("only one argument can be read from standard input")
		}
		values[key], readsInput = value, readsInput || value == "@-"
	}
	for _, word := range words {
		key, value, _ := strings.Cut(word, "=")
		path, isFile := strings.CutPrefix(value, "@")
		if !isFile || strings.HasPrefix(path, "@") {
			values[key] = path
			continue
		}
		content, err := readText(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("argument %q: %w", key, err)
		}
		values[key] = content
	}
	return values, nil
}

// readText gives up when ctx ends, since a terminal or a pipe can keep a read waiting.
func readText(ctx context.Context, path string) (string, error) {
	var data []byte
	read := make(chan error, 1)
	go func() {
		var err error
		data, err = readBytes(path)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-read:
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			return "", fmt.Errorf("cannot read %q: %w (for a value that starts with @, write @@)", path, failed.Err)
		} else if err != nil {
			return "", err
		}
	}
	content, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("@%s is not text: %w", path, err)
	}
	return content, nil
}

func readBytes(path string) ([]byte, error) {
	in := os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	tooLarge := fmt.Errorf("@%s has more than %d MiB, which is over the input limit", path, largestValueFile>>20)
	if info, err := in.Stat(); err == nil && info.Size() > largestValueFile {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(in, largestValueFile+1))
	if len(data) > largestValueFile {
		return nil, tooLarge
	}
	return data, err
}
