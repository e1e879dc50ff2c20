package learn

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/sim"
)

// MaxPairs is the most state-action pairs that a learner's table holds, and the
// limit on the IDs of states.
const MaxPairs = 1 << 26

// bytesPerPair is about what the largest learner needs while it solves.
const bytesPerPair = 256

// ErrNoTable is wrapped by the error for states that are too many, or not numbered.
var ErrNoTable = errors.New("a table cannot hold this system, so learn with features")

var errStopped = errors.New("stopped")

// A place is a state that has been met. States and pairs are numbered in the
// order met, so that the tables only ever grow at their ends.
type place struct {
	state int32
	// Its pairs are first to end-1. Both are zero for a state not yet met.
	first, end int32
}

// A walker moves along the trajectory. It hands learners rewards that are to be
// maximised, in units of the declared range.
type walker struct {
	env     sim.Env
	random  rand.PCG
	stopped *atomic.Bool
	scale   float64

	here   place
	places []place // by the environment's ID
	met    []place // by state
	// chance is the policy being followed, by pair. It is uniform in a new state.
	chance []float64

	steps  int64
	earned float64 // in the environment's sign and units
}

func newWalker(env sim.Env, opt Options, stopped *atomic.Bool) (*walker, error) {
	const stream = 0x6c6561726e // keeps the actions independent of the environment's draws
	w := &walker{env: env, stopped: stopped, scale: 1}
	w.random.Seed(opt.Seed, stream)
	if width := opt.RewardRange.Width(); width > 0 {
		w.scale = 1 / width
	}
	if env.Info().Minimize {
		w.scale = -w.scale
	}
	start, err := env.Reset(opt.Seed)
	if err != nil {
		return nil, err
	}
	return w, w.meet(start)
}

func (w *walker) pairs() int { return len(w.chance) }

func (w *walker) uniform() float64 { return float64(w.random.Uint64()>>11) * 0x1p-53 }

// draw picks a pair of the current state by its chance.
func (w *walker) draw() int32 {
	pair, last := w.here.first, w.here.end-1
	for u := w.uniform(); pair < last; pair++ {
		if u -= w.chance[pair]; u < 0 {
			break
		}
	}
	return pair
}

// step takes a pair of the current state.
func (w *walker) step(pair int32) (reward float64, err error) {
	if w.stopped.Load() {
		return 0, errStopped
	}
	next, reward, err := w.env.Step(int(pair - w.here.first))
	if err == nil && !(math.Abs(reward*w.scale) < 1e100) {
		err = fmt.Errorf("the reward is %v; it must be a finite number, within the declared range", reward)
	}
	if err == nil {
		if id := uint(next.ID); id < uint(len(w.places)) && next.Actions > 0 && int(w.places[id].end-w.places[id].first) == next.Actions {
			w.here = w.places[id]
		} else {
			err = w.meet(next)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("step %d: %w", w.steps+1, err)
	}
	w.steps++
	w.earned += reward
	return reward * w.scale, nil
}

// meet moves to a state that is not in the table.
func (w *walker) meet(s sim.State) error {
	switch {
	case s.ID == sim.Unnumbered:
		return fmt.Errorf("the environment does not number its states; %w", ErrNoTable)
	case s.ID < 0 || s.ID >= MaxPairs:
		return fmt.Errorf("a state has the ID %d; number the states from 0, below %d", s.ID, MaxPairs)
	case s.Actions < 1:
		return fmt.Errorf("state %d has %d actions; it needs at least one", s.ID, s.Actions)
	case s.ID < len(w.places) && w.places[s.ID].end > 0:
		before := w.places[s.ID]
		return fmt.Errorf("state %d has %d actions, but had %d before; give different states different IDs", s.ID, s.Actions, before.end-before.first)
	case s.Actions > MaxPairs-w.pairs():
		return fmt.Errorf("there are more than %d pairs of a state and an action; %w", MaxPairs, ErrNoTable)
	}
	pairs := w.pairs() + s.Actions
	if pairs > cap(w.chance) && !memory.Fits(bytesPerPair*int64(pairs)) {
		return fmt.Errorf("%d pairs of a state and an action do not fit in memory; %w", pairs, ErrNoTable)
	}
	w.here = place{int32(len(w.met)), int32(w.pairs()), int32(pairs)}
	w.places, w.met, w.chance = grown(w.places, s.ID+1), append(w.met, w.here), grown(w.chance, pairs)
	w.places[s.ID] = w.here
	for pair := w.here.first; pair < w.here.end; pair++ {
		w.chance[pair] = 1 / float64(s.Actions)
	}
	return nil
}

// greedy returns the first best action of each state. Pairs beyond q are worth 0.
func (w *walker) greedy(q []float64) []int32 {
	q = grown(slices.Clip(q), w.pairs())
	actions := make([]int32, len(w.met))
	for s, p := range w.met {
		values := q[p.first:p.end]
		actions[s] = int32(max(0, slices.Index(values, slices.Max(values))))
	}
	return actions
}

// grown pads a table with zeros to at least n entries.
func grown[T any](table []T, n int) []T {
	if n <= len(table) {
		return table
	}
	return append(table, make([]T, n-len(table))...)
}
