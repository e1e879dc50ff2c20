package search

// Where two parts of a policy pull apart, the border between them moves only a few
// states a round, however far it has to go. A leap guesses that it will keep going:
// the last change of action is copied to the states that lead to it, and to those
// that lead to them. The guess may go too far, so afterwards each state keeps the
// better of its old and new h. The greater of two vectors has no residual below the
// least of theirs, and where they cross is where the border belongs.

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
)

type leaper struct {
	// before is the policy that was last evaluated, while the search is stuck.
	before       []int32
	predecessors *graph.Lists
	// stride is how many states the next leap takes, and leapAt its earliest round.
	stride, leapAt, misses int
	// leapt lists the states of a leap under way, and fallback is h from before it.
	leapt    []int32
	fallback []float64
}

// A border is creeping once the search has been stuck for creepRounds.
const creepRounds = 3

// leap tells whether it replaced the policy and the residuals. Only a direct solve
// is exact enough for the two vectors to be compared.
func (s *Search) leap(ctx context.Context) bool {
	creeping := s.stuck >= creepRounds && !s.subsiding && s.changesMakeWidth() && s.last.changed < s.states/64
	if !creeping || s.method != Direct || s.Rounds < s.leapAt || len(s.before) == 0 {
		return false
	}
	if s.predecessors == nil {
		lists, err := graph.Graph{Rows: &s.problem.Rows}.Predecessors(ctx)
		if err != nil {
			return false
		}
		s.predecessors, s.Work = &lists, s.Work+4*s.passWork()
	}
	// A large residual marks the states of the border, and then those taken too.
	large := s.Estimate.Lower + s.Estimate.Width()/16
	var queue []int32
	for state, action := range s.Policy {
		if action != s.before[state] && s.residual[state] > large {
			queue = append(queue, int32(state))
		}
	}
	border, stride := len(queue), max(s.stride, 8*s.last.changed)
	for i := 0; i < len(queue) && len(queue) < border+stride; i++ {
		action := s.Policy[queue[i]]
		for _, state := range s.predecessors.At(int(queue[i])) {
			if s.before[state] != action && s.residual[state] <= large && int(action) < s.problem.Actions(int(state)) {
				s.Policy[state], s.residual[state], queue = action, math.Inf(1), append(queue, state)
			}
		}
	}
	s.leapt, s.fallback = queue[border:], append(s.fallback[:0], s.h...)
	s.refreshResiduals()
	s.Estimate, s.rivals, s.stale = s.extent(s.residual), nil, true
	return true
}

// land follows each evaluation. It ends any leap, and prepares for the next.
func (s *Search) land() {
	if s.before = s.before[:0]; s.stuck > 0 && s.method == Direct {
		s.before = append(s.before, s.Policy...)
	}
	if s.leapt == nil {
		return
	}
	// The two vectors are to agree where the old policy spends its time.
	home, better := 0, 0
	if !s.Grounded {
		home = max(0, slices.Index(s.fallback, slices.Max(s.fallback)))
	}
	s.addTo(s.h, s.fallback[home]-s.h[home])
	for _, state := range s.leapt {
		better += bit(s.h[state] > s.fallback[state])
	}
	for state, old := range s.fallback {
		s.h[state] = max(s.h[state], old)
	}
	if s.stride = better / 2; 4*better > 3*len(s.leapt) {
		s.stride = 4 * better
	}
	if 4*better > len(s.leapt) {
		s.stuck = min(s.stuck, creepRounds) // or steering would throw it away
	} else {
		s.misses++
		s.leapAt = s.Rounds + 1<<min(s.misses, 16)
	}
	s.leapt, s.knownExtent = nil, nil
}
