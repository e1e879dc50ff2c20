package learn

// Algorithm 3 of Murthy, Moharrami and Srikant, from Q = 0:
//
//	μ ← update(Q);  follow μ for τ steps;  Q ← the critic's estimate of Q_μ
//
// Politex is the same loop: the softmax of the sum of all past Q is a step of
// mirror descent from the last policy. Nothing is guaranteed without the model.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/iterate"
)

// A critic is a learner that evaluates the walker's policy.
type critic interface {
	learner
	// beginRound follows a change of policy, and returns the round's usual length.
	beginRound() int64
	// values returns an estimate for each pair, valid until the next step.
	values(ctx context.Context) ([]float64, error)
}

const shortestRound = 20

func (r *run) iterate(ctx context.Context) error {
	var c critic
	if r.opt.Critic == TD {
		c = newTD(r.walker, *r.opt.Lambda)
	} else {
		c = &counts{walker: r.walker, bonus: r.opt.Bonus, forgets: r.opt.Method == Politex, threads: r.opt.Threads}
	}
	r.learner = c
	var logWeight []float64
	loop := iterate.Loop[[]float64, *walker]{
		Improve: func(_ context.Context, _ int, q []float64, w *walker) (*walker, error) {
			logWeight = grown(logWeight, w.pairs())
			for _, p := range w.met {
				r.opt.Update.Apply(w.chance[p.first:p.end], logWeight[p.first:p.end], q[p.first:p.end], r.opt.Beta)
			}
			return w, nil
		},
		Evaluate: func(ctx context.Context, k int, w *walker, _ []float64) ([]float64, error) {
			r.rounds, r.stepsBefore, r.earnedBefore = k, w.steps, w.earned
			tau := max(shortestRound, c.beginRound())
			if r.opt.Tau > 0 {
				tau = r.opt.Tau
			}
			if err := r.advance(ctx, min(tau, r.opt.Steps-w.steps)); err != nil {
				return nil, err
			}
			return c.values(ctx)
		},
		Done: func(_ int, w *walker, q []float64) (bool, error) {
			return w.steps == r.opt.Steps, r.watch(ctx, r.opt.OnRound, q)
		},
	}
	_, _, err := loop.Run(ctx, math.MaxInt, make([]float64, r.pairs()), r.walker)
	return err
}
