package memory

import "os"

// System makes images and memories in the best way that this machine allows.
// The zero System copies whole memories, which works everywhere.
type System struct {
	pages *tracker
}

// Open returns a System that tracks written pages if the kernel can.
func Open() *System {
	s := &System{pages: openTracker()}
	if s.pages != nil && !s.tracksCorrectly() {
		s.Close()
	}
	return s
}

// tracksCorrectly tries the kernel out, since an old or emulated one may
// refuse a step or answer wrongly.
func (s *System) tracksCorrectly() bool {
	page := os.Getpagesize()
	data := make([]byte, 3*page)
	data[0], data[len(data)-1] = 1, 1
	image, err := s.NewImage(data)
	if err != nil {
		return false
	}
	defer image.Free()
	m, err := s.New(image, 4*page)
	if err != nil {
		return false
	}
	defer m.Free()
	if m.Resize(4*page) != nil {
		return false
	}
	m.space[page] = m.space[0]
	m.Survey()
	m.Survey()
	m.space[3*page] = 1
	m.Survey()
	return len(m.written) == 2 && m.written[0] == span{page, 2 * page} && m.written[1] == span{3 * page, 4 * page}
}

// Tracks reports whether only written pages are restored.
func (s *System) Tracks() bool { return s.pages != nil }

// Upfront returns what a new memory of image holds before it is written to.
func (s *System) Upfront(image *Image) int {
	if s.Tracks() {
		return 0
	}
	return image.size
}

// Close releases the System, after all its memories have been freed.
func (s *System) Close() {
	if s.pages != nil {
		s.pages.close()
		s.pages = nil
	}
}

// Image is an unchanging snapshot that many memories share. It lives outside
// Go's heap. The zero Image is all zeros.
type Image struct {
	data []byte // without the zero pages at the end
	size int
	file imageFile
}

// NewImage copies contents, which is a whole number of pages long.
func (s *System) NewImage(contents []byte) (*Image, error) {
	image := &Image{size: len(contents)}
	for page := os.Getpagesize(); len(contents) > 0 && isZero(contents[len(contents)-page:]); {
		contents = contents[:len(contents)-page]
	}
	var err error
	switch {
	case len(contents) == 0:
	case s.pages != nil:
		image.file, image.data, err = newImageFile(contents)
	default:
		image.data, err = clone(contents)
	}
	return image, err
}

func clone(contents []byte) ([]byte, error) {
	data, err := reserve(len(contents))
	if err != nil {
		return nil, err
	}
	if err := commit(data); err != nil {
		release(data)
		return nil, err
	}
	copy(data, contents)
	return data, nil
}

// Resident returns the bytes that the image occupies.
func (i *Image) Resident() int { return len(i.data) }

// Free releases the image, after all its memories have been freed.
func (i *Image) Free() {
	if len(i.data) > 0 {
		release(i.data)
		i.file.close()
	}
	*i = Image{}
}
