//go:build !linux

package private

import "io/fs"

func quickSize(string, fs.FileInfo) (size int64, sure bool) { return 0, false }
