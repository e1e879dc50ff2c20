// Package learn finds a policy with a good long-run average reward from one
// trajectory of a running system.
//
// A learner sees only a [sim.Env]: states, available actions, rewards and their
// declared range. It keeps a table that grows as states are met, and proves
// nothing by itself. Where the model is known, package solve certifies the
// [Policy], and a [Judge] draws learning curves.
package learn

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/longrun-mdp/longrun/sim"
)

// A Result is a learned policy with the record of its run.
type Result struct {
	Policy *Policy
	// Options are those given, with the defaults filled in.
	Options Options
	// Steps counts the steps taken, and Rounds the policies followed.
	Steps  int64
	Rounds int
	// Reward is the sum of the rewards met, or of the costs.
	Reward float64
	// Elapsed leaves out the time spent in Options.OnCheck and Options.OnRound.
	Elapsed time.Duration
}

// A learner keeps tables about the trajectory of a walker.
type learner interface {
	// follow takes so many steps.
	follow(steps int64) error
	// recommend returns an action for each state met. It changes nothing that
	// later steps depend on.
	recommend(ctx context.Context) ([]int32, error)
}

// A run is one call of [Run].
type run struct {
	*walker
	opt      Options
	learner  learner
	rounds   int
	checks   []int64
	watching time.Duration
	// The totals when the round began.
	stepsBefore  int64
	earnedBefore float64
}

// Run resets env and learns from one trajectory. If ctx ends, or the environment
// or a callback fails, it returns the result so far together with the error. The
// result is nil only if no state was seen.
func Run(ctx context.Context, env sim.Env, opt Options) (*Result, error) {
	began := time.Now()
	if env == nil {
		return nil, errors.New("there is no environment; make one with package sim")
	}
	opt, err := opt.WithDefaults(env.Info())
	if err != nil {
		return nil, err
	}
	var stopped atomic.Bool
	defer context.AfterFunc(ctx, func() { stopped.Store(true) })()
	w, err := newWalker(env, opt, &stopped)
	if err != nil {
		return nil, err
	}
	r := &run{walker: w, opt: opt, checks: opt.Checks}
	if opt.Method == DifferentialQ {
		r.learner = newDifferentialQ(w, opt)
		err = r.advance(ctx, opt.Steps)
	} else {
		err = r.iterate(ctx)
	}
	finishing, cancel := withGrace(ctx)
	defer cancel()
	policy, failure := r.policy(finishing)
	if failure != nil {
		return nil, errors.Join(err, failure)
	}
	if finishing.Err() != nil || errors.Is(err, errStopped) {
		err = ctx.Err()
	}
	return &Result{
		Policy: policy, Options: opt, Steps: w.steps, Rounds: r.rounds, Reward: w.earned,
		Elapsed: time.Since(began) - r.watching,
	}, err
}

// withGrace returns a context that ends a little after ctx, so that a run cut
// short can still turn its counts into a policy.
func withGrace(ctx context.Context) (context.Context, func()) {
	const grace = time.Second
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { stop(); cancel() }
}

// advance takes so many steps, and pauses at each check on the way.
func (r *run) advance(ctx context.Context, steps int64) error {
	end := r.steps + steps
	for ; len(r.checks) > 0 && r.checks[0] <= end; r.checks = r.checks[1:] {
		if err := r.learner.follow(r.checks[0] - r.steps); err != nil {
			return err
		}
		if err := r.watch(ctx, r.opt.OnCheck, nil); err != nil {
			return err
		}
	}
	return r.learner.follow(end - r.steps)
}

func (r *run) watch(ctx context.Context, callback func(View) error, q []float64) error {
	if callback == nil {
		return ctx.Err()
	}
	began := time.Now()
	err := callback(View{Steps: r.steps, Round: r.rounds, Reward: r.earned, run: r, q: q})
	r.watching += time.Since(began)
	if err != nil {
		return err
	}
	return ctx.Err()
}

func (r *run) policy(ctx context.Context) (*Policy, error) {
	actions, err := r.learner.recommend(ctx)
	if err != nil {
		return nil, err
	}
	return newPolicy(r.walker, actions), nil
}
