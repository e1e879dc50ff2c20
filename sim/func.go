package sim

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

// A Func defines a [Simulator] by a Go function. Step and Actions are required.
type Func struct {
	// Step draws one transition, taking all its randomness from random.
	Step func(state, action int, random *rand.Rand) (next int, reward float64)
	// Actions holds the number of actions of each state.
	Actions []int
	// Start is the state at time zero.
	Start int
	// RewardRange holds every reward, and Minimize is true if they are costs.
	RewardRange mdp.Interval
	Minimize    bool
	// Expected gives the mean reward of an action, if that is known.
	Expected func(state, action int) float64
	// Threads is the most goroutines that call Step at once. The default is one.
	Threads int
}

// FromFunc checks f and returns its simulator.
func FromFunc(f Func) (Simulator, error) {
	switch {
	case f.Step == nil:
		return nil, errors.New("the simulator has no Step function")
	case len(f.Actions) == 0:
		return nil, errors.New("the simulator has no states; give Actions a number for each")
	case f.Start < 0 || f.Start >= len(f.Actions):
		return nil, fmt.Errorf("the start is state %d; it must be from 0 to %d", f.Start, len(f.Actions)-1)
	}
	if err := checkRange(f.RewardRange); err != nil {
		return nil, err
	}
	s := &funcSimulator{f: f, space: Space{StateStart: []int64{0}, Start: []mdp.Start{{State: f.Start, Probability: 1}}}}
	for state, n := range f.Actions {
		if n < 1 || n > mdp.MaxStates-s.space.Choices() {
			return nil, fmt.Errorf("state %d has %d actions; each state needs one, and all together may have %d", state, n, mdp.MaxStates)
		}
		s.space.StateStart = append(s.space.StateStart, s.space.StateStart[state]+int64(n))
		for action := 0; f.Expected != nil && action < n; action++ {
			mean := f.Expected(state, action)
			if err := checkReward(mean, f.RewardRange); err != nil {
				return nil, fmt.Errorf("%s: %w", s.space.place(state, action), err)
			}
			s.space.Expected = append(s.space.Expected, mean)
		}
	}
	s.info = s.space.info()
	s.info.RewardRange, s.info.Minimize = f.RewardRange, f.Minimize
	return s, nil
}

type funcSimulator struct {
	f     Func
	info  Info
	space Space
}

func (s *funcSimulator) Info() Info    { return s.info }
func (s *funcSimulator) Space() *Space { return &s.space }

func (s *funcSimulator) Sample(ctx context.Context, requests []Request) ([]Tally, error) {
	if err := s.space.check(requests); err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	tallies := make([]Tally, len(requests))
	var failed sync.Once
	var failure error
	par.Threads(max(s.f.Threads, 1)).Each(len(requests), func(i int) {
		var err error
		if tallies[i], err = s.tally(ctx, requests[i]); err != nil {
			failed.Do(func() { failure = err; fail() })
		}
	})
	return tallies, failure
}

// tally groups the draws by successor, so that its size is bounded whatever the rewards.
func (s *funcSimulator) tally(ctx context.Context, r Request) (Tally, error) {
	g := newGenerator(r.Seed)
	random, tally, groupOf := rand.New(&g), Tally{}, map[int]int{}
	for range r.Count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next, reward, err := s.step(r.State, r.Action, random)
		if err != nil {
			return nil, err
		}
		group, met := groupOf[next]
		if !met {
			group, groupOf[next] = len(tally), len(tally)
			tally = append(tally, Outcome{Next: next})
		}
		tally[group].add(reward)
	}
	return tally, nil
}

// add is Welford's update.
func (o *Outcome) add(reward float64) {
	o.Count++
	if change := reward - o.Reward; change != 0 || o.Variance != 0 {
		n := float64(o.Count)
		o.Reward += change / n
		o.Variance += (change*(reward-o.Reward) - o.Variance) / n
	}
}

func (s *funcSimulator) step(state, action int, random *rand.Rand) (int, float64, error) {
	next, reward := s.f.Step(state, action, random)
	err := checkReward(reward, s.info.RewardRange)
	if next < 0 || next >= s.space.States() {
		err = fmt.Errorf("the next state is %d; it must be from 0 to %d", next, s.space.States()-1)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("%s: %w", s.space.place(state, action), err)
	}
	return next, reward, nil
}
