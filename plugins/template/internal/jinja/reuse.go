package jinja

// An allocation costs several times more in the sandbox than outside, so a render uses its
// calls and scopes again.

// spare holds values that are no longer in use.
type spare[T any] []*T

func (s *spare[T]) take() *T {
	if len(*s) == 0 {
		return new(T)
	}
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}

// beginCall returns a call with no arguments yet. Nothing may keep it, its args or the
// result of its Bind past its end.
func (s *scope) beginCall(at place, name string) *Call {
	c := s.calls.take()
	c.scope, c.at, c.name, c.use, c.caller = s, at, name, used, nil
	c.args, c.keywords = c.argsRoom[:0], c.keywordsRoom[:0]
	return c
}

func (c *Call) end() { c.scope.calls = append(c.scope.calls, c) }

func (s *scope) child() *scope {
	inner := s.scopes.take()
	inner.run, inner.parent, inner.page, inner.block, inner.vars = s.run, s, s.page, s.block, inner.vars[:0]
	return inner
}

// keep is for a value that holds on to s, and can outlive the block that made it.
func (s *scope) keep() *scope {
	for in := s; in != nil && !in.kept; in = in.parent {
		in.kept = true
	}
	return s
}

func (s *scope) end() {
	if !s.kept {
		s.scopes = append(s.scopes, s)
	}
}
