package pgstore

import "time"

// SetSilence shortens the wait for a connection that has hung.
func (s *Store) SetSilence(limit time.Duration) { s.silence = limit }
