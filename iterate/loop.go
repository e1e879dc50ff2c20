// Package iterate is approximate policy iteration for the long-run average, with
// the performance bounds of Murthy, Moharrami and Srikant.
package iterate

import "context"

// A Loop alternates an improvement and an evaluation, each as inexact as it
// likes. With values V on states it is the paper's Algorithm 1 or 2; with values
// on state-action pairs, estimated from a trajectory, it is Algorithm 3.
type Loop[V, P any] struct {
	// Improve returns policy k from value k−1 and policy k−1.
	Improve func(ctx context.Context, k int, value V, previous P) (P, error)
	// Evaluate returns value k from policy k and value k−1.
	Evaluate func(ctx context.Context, k int, policy P, previous V) (V, error)
	// Done, if not nil, sees policy k and value k, and may end the loop.
	Done func(k int, policy P, value V) (bool, error)
}

// Run takes the iterations k = 1, 2, ... up to a limit, from value 0 and policy 0.
// It returns the last complete pair, also when ctx ends or a step fails.
func (l Loop[V, P]) Run(ctx context.Context, iterations int, value V, policy P) (P, V, error) {
	for k := 1; k <= iterations; k++ {
		if err := ctx.Err(); err != nil {
			return policy, value, err
		}
		nextPolicy, err := l.Improve(ctx, k, value, policy)
		if err != nil {
			return policy, value, err
		}
		nextValue, err := l.Evaluate(ctx, k, nextPolicy, value)
		if err != nil {
			return policy, value, err
		}
		if policy, value = nextPolicy, nextValue; l.Done != nil {
			if done, err := l.Done(k, policy, value); done || err != nil {
				return policy, value, err
			}
		}
	}
	return policy, value, nil
}
