// Package promptcell holds the source of the plugin SDK, so that an installed binary can
// start a Go plugin with no checkout and no download. To serve prompts from your own program,
// see package host; to write a plugin, package sdk.
package promptcell

import (
	"embed"
	"io/fs"
)

// The files are embedded here because go:embed cannot reach above a package's folder, and
// package sdk itself is linked into every plugin.
//
//go:embed sdk
var sdkSource embed.FS

// SDKSource returns the folder sdk as it was when the program was built.
func SDKSource() fs.FS { return sdkSource }
