package sim

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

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
	tallies := make([]Tally, len(requests))
	err := shareOut(ctx, len(requests), max(s.f.Threads, 1), func(ctx context.Context, _, i int) (err error) {
		tallies[i], err = s.tally(ctx, requests[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return tallies, nil
}

func (s *funcSimulator) tally(ctx context.Context, r Request) (Tally, error) {
	g := newGenerator(r.Seed)
	random := rand.New(&g)
	var draws pool
	for range r.Count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next, reward, err := s.step(r.State, r.Action, random)
		if err != nil {
			return nil, err
		}
		draws.add(Outcome{Next: next, Count: 1, Reward: reward})
	}
	return draws.tally, nil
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
