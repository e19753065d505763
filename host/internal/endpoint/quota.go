package endpoint

import "sync"

// A quota counts what each tenant holds of something, and keeps nothing for one that holds none.
type quota struct {
	mu   sync.Mutex
	held map[string]int
}

// take fails if the tenant would hold more than most. One that holds nothing may take any amount.
func (q *quota) take(tenant string, amount, most int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if held := q.held[tenant]; held > 0 && held+amount > most {
		return false
	}
	if q.held == nil {
		q.held = map[string]int{}
	}
	q.held[tenant] += amount
	return true
}

func (q *quota) give(tenant string, amount int) {
	if amount == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[tenant] -= amount; q.held[tenant] == 0 {
		delete(q.held, tenant)
	}
}
