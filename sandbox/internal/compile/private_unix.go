//go:build unix

package compile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func ensurePrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if user, _ := owner(info); !info.IsDir() || user != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is not a folder that only this user can open (mode 0700)", dir)
	}
	return nil
}

// checkAncestors fails if another user could put a folder in dir's place.
func checkAncestors(dir string) error {
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		info, err := os.Stat(dir)
		if err != nil {
			return err
		}
		user, group := owner(info)
		mode := info.Mode()
		shared := mode&0o002 != 0 || mode&0o020 != 0 && group != os.Getegid()
		if user != 0 && user != os.Geteuid() || shared && mode&fs.ModeSticky == 0 {
			return fmt.Errorf("other users can change %s", dir)
		}
	}
	return nil
}

func owner(info fs.FileInfo) (user, group int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
