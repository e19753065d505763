// Package loopback recognises the names by which a machine addresses itself.
package loopback

import (
	"net/netip"
	"strings"
)

// Is reports whether a host name, without port or brackets, is localhost or a loopback address.
func Is(name string) bool {
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}
