// Package secure decides where tokens may be sent and keys may be fetched from.
package secure

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// URL parses a URL whose traffic no one else can read or change: https, or http on this machine.
// Its errors do not quote the URL, which could hold a password.
func URL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, errors.New("the URL must look like https://example.com")
	case address.User != nil:
		return nil, errors.New("the URL cannot hold a user or a password")
	case address.Scheme == "http" && !isLoopback(address.Hostname()):
		return nil, errors.New("the URL must start with https://, since http is not encrypted; only localhost may do without")
	}
	return address, nil
}

// isLoopback accepts only what net/http never hands to a proxy, so "localhost" in lower case.
func isLoopback(name string) bool {
	ip, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && ip.Unmap().IsLoopback() && !strings.Contains(name, "%")
}
