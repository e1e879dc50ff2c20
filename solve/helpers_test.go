package solve_test

import (
	"context"
	"sync/atomic"
)

// stopAfter returns a context that ends once it has been asked so many times,
// which stops a search at a moment that a test can repeat.
func stopAfter(ctx context.Context, questions int64) context.Context {
	c := &countdown{Context: ctx}
	c.left.Store(questions)
	return c
}

type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return c.Context.Err()
}
