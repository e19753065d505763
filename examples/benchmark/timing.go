package main

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// rounds is how many turns each of the things compared gets. Taking turns spreads a noisy
// moment over all of them.
const rounds = 10

// medians measures each job for the bench's span, in turns, after one turn to warm up.
func (b *bench) medians(jobs ...func() time.Duration) []time.Duration {
	times := make([][]time.Duration, len(jobs))
	for round := range rounds + 1 {
		for i, job := range jobs {
			for end := time.Now().Add(b.span / rounds); time.Now().Before(end); {
				if took := job(); round > 0 {
					times[i] = append(times[i], took)
				}
			}
		}
	}
	medians := make([]time.Duration, len(jobs))
	for i := range times {
		medians[i] = percentile(times[i], 50)
	}
	return medians
}

// rates is medians for groups of callers that work at once: it gives calls a second.
func (b *bench) rates(groups ...[]func()) []float64 {
	jobs := make([]func() time.Duration, len(groups))
	for i, callers := range groups {
		jobs[i] = func() time.Duration {
			var calls atomic.Int64
			var all sync.WaitGroup
			began := time.Now()
			for _, call := range callers {
				all.Go(func() {
					for time.Since(began) < 2*b.span/rounds {
						call()
						calls.Add(1)
					}
				})
			}
			all.Wait()
			return time.Since(began) / time.Duration(max(1, calls.Load()))
		}
	}
	rates := make([]float64, len(groups))
	for i, each := range b.medians(jobs...) {
		rates[i] = 1 / each.Seconds()
	}
	return rates
}

func percentile(times []time.Duration, p int) time.Duration {
	slices.Sort(times)
	return times[(len(times)-1)*p/100]
}

func timed(job func()) time.Duration {
	began := time.Now()
	job()
	return time.Since(began)
}

func duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.0f µs", d.Seconds()*1e6)
	case d < time.Second:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func ratio[T time.Duration | float64](a, b T) string {
	if r := float64(a) / float64(b); r < 100 {
		return fmt.Sprintf("%.3g×", r)
	}
	return fmt.Sprintf("%.0f×", float64(a)/float64(b))
}

func size(bytes int) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes >= 1<<10:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d B", bytes)
}
