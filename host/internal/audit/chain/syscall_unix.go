//go:build unix

package chain

import (
	"errors"
	"os"
	"syscall"
)

// The lock is taken for every record, on a descriptor that stays open. Locking libraries
// open the file each time.
func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR) {
		return false, nil
	}
	return err == nil, err
}

func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // fails only on a closed file, which holds no lock
}
