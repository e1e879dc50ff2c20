package sim

import (
	"context"
	"sync"
	"sync/atomic"
)

// shareOut has numbered workers do the jobs 0 to jobs-1. The first error cancels
// the context of the others, and is returned. Worker 0 is the calling goroutine.
func shareOut(ctx context.Context, jobs, workers int, do func(ctx context.Context, worker, job int) error) (first error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var taken atomic.Int64
	var failed sync.Once
	work := func(worker int) {
		for job := int(taken.Add(1)) - 1; job < jobs; job = int(taken.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = do(ctx, worker, job)
			}
			if err != nil {
				failed.Do(func() { first = err; cancel() })
				return
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(workers, jobs); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return first
}
