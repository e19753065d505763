package wire

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// checkURI does not quote the URI, which may hold a sensitive value.
func checkURI(uri string) error {
	if strings.ContainsFunc(uri, unicode.IsSpace) {
		return errors.New("white space in a URI must be percent-encoded")
	}
	parsed, err := parseURI(uri)
	if err == nil && parsed.Scheme == "" {
		return errors.New("a URI must be absolute, such as file:///notes.txt")
	}
	return err
}

// checkIconSource allows spaces, as browsers do, for an inline SVG.
func checkIconSource(src string) error {
	parsed, err := parseURI(src)
	if err != nil {
		return fmt.Errorf("the icon %s: %w", Quote(src), err)
	}
	if parsed.Scheme != "data" && (parsed.Scheme != "https" || parsed.Host == "") {
		return fmt.Errorf("the icon %s must be an https: or data: URI", Quote(src))
	}
	return nil
}

func parseURI(uri string) (*url.URL, error) {
	if strings.ContainsFunc(uri, unicode.IsControl) {
		return nil, errors.New("line breaks and other control characters in a URI must be percent-encoded")
	}
	parsed, err := url.Parse(uri)
	if _, badEscape := errors.AsType[url.EscapeError](err); badEscape {
		if _, err := url.PathUnescape(uri); err != nil {
			return nil, errors.New("a percent sign in a URI must be written %25")
		}
		// RFC 3986 allows escapes in a host, as in game://my%20game, and net/url does not.
		parsed, err = url.Parse(strings.ReplaceAll(uri, "%", "_"))
	}
	if err != nil {
		return nil, errors.New("the URI's scheme, user, host or port has a character that is not allowed there")
	}
	return parsed, nil
}
