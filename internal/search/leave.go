package search

// When to leave sweeps, and when to come back. Sweeps never lower the least
// residual, but a rough Krylov solve may, and under a policy full of traps it
// leads only to another such policy. So sweeps go on while it is the policy, not
// its evaluation, that holds the search back.

import (
	"math"
	"slices"
)

// Sweeps are slow if a window of them shrinks the residuals by less than slowSweep each.
const slowSweep, window = 0.92, 8

// Only for so many rounds does a changing policy keep a search with slow sweeps.
const mostSweepRounds = 100

type departure struct {
	// contraction is the product of the factors of the last few sweeps.
	contraction float64
	sweeps      int
	// sufficed is true if the last sweeps did all that was asked of them.
	slow, sufficed bool
	// mostChanged is the most actions that an improvement has changed.
	mostChanged int
	// Sweeps go on at least until Work is stayUntil. It was soundAt when Krylov was last not wild.
	stayUntil, soundAt int64
	// left is where sweeps ended.
	left *foothold
}

type foothold struct {
	h      []float64
	policy []int32
	lower  float64
	work   int64
}

// changesMakeWidth reports whether a new action accounts for most of the width.
func (s *Search) changesMakeWidth() bool { return s.last.gained > s.Estimate.Width()/2 }

// staysWithSweeps reports whether they go on however slow they are: after a retreat,
// and while an improvement changes many actions and makes most of the width.
func (s *Search) staysWithSweeps() bool {
	spreading := s.changesMakeWidth() && s.last.changed > max(s.mostChanged/8, frontSize)
	return s.Work < s.stayUntil || spreading && s.Rounds > 1 && s.Rounds < mostSweepRounds
}

// sweepsFallShort reports whether it is evaluation that holds the search back.
func (s *Search) sweepsFallShort() bool {
	keepingUp := s.sufficed && s.changesMakeWidth() && s.Rounds < mostSweepRounds
	return (s.slow || s.stuck > 3) && !keepingUp && !s.staysWithSweeps()
}

// judgeSweep takes the factor of one sweep, and notes if they are slow.
func (s *Search) judgeSweep(factor float64) {
	s.contraction *= factor
	if s.sweeps++; s.sweeps%window != 0 {
		return
	}
	if !(s.contraction < math.Pow(slowSweep, window)) {
		s.slow = true
	}
	s.contraction = 1
}

// watchSweeps follows each improvement. It may leave sweeps, or return to them.
func (s *Search) watchSweeps() {
	s.mostChanged = max(s.mostChanged, s.last.changed)
	switch {
	case s.Only != 0:
	case s.method == Sweeps:
		if s.onPlateau = s.isPlateau(); s.onPlateau || s.sweepsFallShort() {
			s.method, s.stuck, s.soundAt = Krylov, 0, s.Work
			s.left = &foothold{slices.Clone(s.h), slices.Clone(s.Policy), s.Estimate.Lower, s.Work}
		}
	case s.method != Krylov || s.left == nil || s.base != nil:
	case s.Estimate.Width() == s.narrowest || s.last.gained < s.Estimate.Width()/2:
		s.soundAt = s.Work
	case s.Estimate.Lower < s.left.lower && s.Work-s.soundAt > max(4*s.left.work, 400*s.passWork()):
		s.retreat()
	}
	s.slow = false
}

// retreat takes up the sweeps where they were left, for as much work as was lost.
func (s *Search) retreat() {
	copy(s.h, s.left.h)
	copy(s.Policy, s.left.policy)
	s.stayUntil, s.left = 2*s.Work-s.left.work, nil
	s.method, s.shift, s.drag, s.stuck, s.krylovFailed = Sweeps, firstShift, 0, 0, false
	s.single, s.iterative = single{knownLevels: s.levels}, iterative{}
	s.rivals, s.knownExtent, s.stale = nil, nil, true
	s.improve()
}
