//go:build !linux

package memory

import "errors"

// Only Linux can list the written pages of a mapping.
type (
	tracker   struct{}
	imageFile struct{}
)

func openTracker() *tracker          { return nil }
func (*tracker) update(*Memory) bool { return false }
func (*tracker) close()              {}

func newImageFile([]byte) (imageFile, []byte, error) { return imageFile{}, nil, errors.ErrUnsupported }
func mapZeros([]byte) error                          { return errors.ErrUnsupported }
func (imageFile) mapOver([]byte, int) error          { return errors.ErrUnsupported }
func (imageFile) close()                             {}
