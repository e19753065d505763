package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/digest"
	"github.com/promptcell/promptcell/sdk/wire"
)

// reach is the files that a template can read, as they were when it was loaded.
type reach struct {
	globs map[string][]string
	files map[string]*folder.File
	// refused is set when a pattern could not be used; such a template is loaded afresh each time.
	refused bool
}

// answer serves the engine's lookups of files.
func (r *reach) answer(name string, input []byte) (answer []byte, handled bool, err error) {
	switch name {
	case wire.LookupGlob:
		for _, path := range r.globs[string(input)] {
			answer = append(append(answer, path...), 0)
		}
		return answer, true, nil
	case wire.LookupFile:
		file := r.files[string(input)]
		if file == nil {
			return nil, true, fmt.Errorf("%s is not among the template's files", wire.Quote(string(input)))
		}
		return file.Data, true, nil
	}
	return nil, false, nil
}

// isCurrent reports whether the same patterns still give the same files.
func (r *reach) isCurrent(b *build, from string) bool {
	for pattern, paths := range r.globs {
		if now, err := b.plan.Files.Glob(from, pattern); err != nil || !slices.Equal(now, paths) {
			return false
		}
	}
	for path, file := range r.files {
		if now, err := b.read(path, b.start.Output); err != nil || now.Digest != file.Digest {
			return false
		}
	}
	return !r.refused
}

// list returns the files by path.
func (r *reach) list() []model.File {
	var files []model.File
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		files = append(files, model.File{Path: path, Digest: digest.Format(r.files[path].Digest)})
	}
	return files
}

// A survey fills a reach while the engine first loads the template.
type survey struct {
	build *build
	from  string
	reach *reach
	// err fails the load, whatever the engine makes of it.
	err error
}

func (s *survey) answer(name string, input []byte) ([]byte, bool, error) {
	if name == wire.LookupGlob {
		if err := s.add(string(input)); err != nil {
			s.reach.refused = true
			if errors.Is(err, errOverQuota) {
				s.err = err
			}
			return nil, true, err
		}
	}
	return s.reach.answer(name, input)
}

func (s *survey) add(pattern string) error {
	paths, err := s.build.plan.Files.Glob(s.from, pattern)
	if err != nil {
		return err
	}
	if s.reach.globs == nil {
		s.reach.globs, s.reach.files = map[string][]string{}, map[string]*folder.File{}
	}
	s.reach.globs[pattern] = paths
	for _, path := range paths {
		// Nothing larger than the greatest output limit could be part of a result.
		file, err := s.build.read(path, s.build.start.Output)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		s.reach.files[path] = file
	}
	return nil
}
