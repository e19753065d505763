package endpoint

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"sync"
	"weak"

	"github.com/promptcell/promptcell/host/internal/model"
)

// A pageCache keeps encoded pages of lists, since every client asks for the same ones after
// a change. It holds them weakly: the next garbage collection is all the eviction they need.
type pageCache struct {
	mu    sync.Mutex
	pages weak.Pointer[pages]
}

type pages struct{ byKey map[pageKey]encodedPage }

type pageKey struct {
	first      *model.Prompt
	protocol   model.Protocol
	nextCursor string
}

// An encodedPage is right for just these prompts, which never change. Callers with other
// scopes, and later catalogs, may have others under its key.
type encodedPage struct {
	prompts []*model.Prompt
	json    []byte
}

// appendPage appends a ListPromptsResult.
func (s *server) appendPage(dst []byte, encoding model.Encoding, prompts []*model.Prompt, nextCursor string) ([]byte, error) {
	if len(prompts) == 0 {
		return encoding.AppendList(dst, nil, nextCursor)
	}
	key := pageKey{prompts[0], encoding.Protocol, nextCursor}
	if page := s.pages.get(key); slices.Equal(page.prompts, prompts) {
		return append(dst, page.json...), nil
	}
	reply, err := encoding.AppendList(dst, s.adaptPage(prompts), nextCursor)
	if err == nil {
		s.pages.put(key, encodedPage{slices.Clone(prompts), slices.Clone(reply[len(dst):])})
	}
	return reply, err
}

// fingerprintOf stands for a whole list. It is kept as a page of no protocol, since every
// stream asks for it when it opens and after each change.
func (s *server) fingerprintOf(prompts []*model.Prompt) string {
	var key pageKey
	if len(prompts) > 0 {
		key.first = prompts[0]
	}
	if page := s.pages.get(key); page.json != nil && slices.Equal(page.prompts, prompts) {
		return string(page.json)
	}
	hash := sha256.New()
	var entry []byte
	for _, p := range prompts {
		entry = append(append(append(append(entry[:0], p.Name...), ' '), p.Digest...), '\n')
		hash.Write(entry)
	}
	fingerprint := base64.RawURLEncoding.AppendEncode(nil, hash.Sum(nil)[:sealSize])
	s.pages.put(key, encodedPage{slices.Clone(prompts), fingerprint})
	return string(fingerprint)
}

func (c *pageCache) get(key pageKey) (page encodedPage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept := c.pages.Value(); kept != nil {
		page = kept.byKey[key]
	}
	return page
}

func (c *pageCache) put(key pageKey, page encodedPage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.pages.Value()
	if kept == nil {
		kept = &pages{byKey: map[pageKey]encodedPage{}}
		c.pages = weak.Make(kept)
	}
	kept.byKey[key] = page
}
