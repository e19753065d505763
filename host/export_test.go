package host

import "time"

// Age makes the host older.
func (h *Host) Age(by time.Duration) { h.created = h.created.Add(-by) }
