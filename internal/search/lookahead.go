package search

// One improvement looks a single step ahead, so news of a distant reward takes
// as many rounds as there are steps to it. Raising h in place, level by level,
// carries it much further in one pass. Raising a state until its residual equals
// the current gain never makes the greedy policy worse than the current one.

import (
	"context"
	"slices"
)

type lookahead struct {
	// stuck counts the solves in a row that failed to halve the width.
	stuck     int
	lastWidth float64
	// falling counts the rounds in a row that narrowed it at all.
	falling int
	// subsiding is true if the last round changed under half as many actions as the one before.
	subsiding   bool
	lastChanged int
	// upheavals counts the solves in a row that changed h by about its own size.
	upheavals, steerings int
	steered, onPlateau   bool
	// other is the second thread's copy of h.
	other []float64
}

func (s *Search) watchWidth() {
	width := s.Estimate.Width()
	if s.stuck++; width < s.lastWidth/2 || s.method != Sweeps && s.drag == 0 {
		s.stuck = 0
	}
	if s.falling++; !(width < s.lastWidth) {
		s.falling = 0
	}
	s.subsiding = s.last.changed < s.lastChanged/2
	s.lastWidth, s.lastChanged = width, s.last.changed
}

// lookAhead spends a little of what the last evaluation cost, and tells whether it did.
func (s *Search) lookAhead(ctx context.Context) bool {
	if s.stuck == 0 || s.last.changed == 0 || s.levels == nil {
		return false
	}
	passes := int(s.lastEvaluation / (20 * s.last.work))
	if s.last.changed < s.states/1024 || s.stuck > 6 {
		passes = max(passes, 2) // a thin front is creeping through the model
	}
	for pass := range passes {
		changed := s.raise(ctx, (pass+s.stuck)%2 == 1)
		if changed <= s.last.changed/4 && pass > 0 || ctx.Err() != nil {
			break
		}
	}
	return passes > 0 && ctx.Err() == nil
}

// frontSize is the most changes that are followed one by one.
const frontSize = 16

// followFront takes each of a few changes along the numbering, both ways, for as
// long as actions keep changing. That moves a threshold in one round, at a cost
// in proportion to how far it moves. It tells whether it tried.
func (s *Search) followFront() bool {
	const patience = 4
	if s.last.changed > frontSize || len(s.last.front) == 0 || len(s.h) <= smallModel || s.last.gained < s.Estimate.Width()/2 {
		return false
	}
	m := s.newImprover(s.h)
	defer m.release()
	m.top, m.count = s.extentOfH().Upper, 1
	for _, origin := range s.last.front {
		for _, step := range [...]int32{-1, +1} {
			for state, idle := origin, 0; uint(state) < uint(len(s.h)) && idle < patience && m.work < s.last.work/4; state += step {
				before := m.changed
				m.states[0] = state
				if m.raiseBatch(); m.changed > before {
					idle = 0
				} else {
					idle++
				}
			}
		}
	}
	s.Work, s.knownExtent, s.rivals = s.Work+4*m.work, nil, nil
	return true
}

// raise makes one pass through the levels, and returns how many actions it changed.
// Its two halves run side by side, each blind to what the other does.
func (s *Search) raise(ctx context.Context, backward bool) int {
	top, ends, states := s.extentOfH().Upper, s.levels.Ends, s.levels.States
	s.other = append(s.other[:0], s.fill(s.h)...)
	half, _ := slices.BinarySearch(ends, int32(len(states)/2))
	var passes [2]improvement
	s.Threads.Each(2, func(side int) {
		m, first, end := s.newImprover(s.h), 0, half+1
		defer m.release()
		if m.top = top; side == 1 {
			m.evaluate.H, first, end = s.other, half+1, len(ends)
		}
		for i := first; i < end && (i%64 != 0 || ctx.Err() == nil); i++ {
			level, from := i, int32(0)
			if backward {
				level = first + end - 1 - i
			}
			if level > 0 {
				from = ends[level-1]
			}
			for rest := states[from:ends[level]]; len(rest) > 0; rest = rest[m.count:] {
				m.count = copy(m.states[:], rest)
				m.raiseBatch()
			}
		}
		passes[side] = m.improvement
	})
	for _, state := range states[ends[half]:] {
		s.h[state] = s.other[state]
	}
	both := s.pooled(improvement{changed: passes[0].changed + passes[1].changed, work: passes[0].work + passes[1].work})
	s.Work += 2 * both.work
	s.knownExtent, s.rivals, s.stale = nil, nil, s.stale || both.changed > 0
	return both.changed
}

func (m *improver) raiseBatch() {
	m.improveBatch()
	h, slight := m.evaluate.H, m.Estimate.Width()/1024
	for _, state := range m.states[:m.count] {
		if excess := m.residual[state] - m.gain; excess > 0 {
			rate := m.fastest
			if excess > slight {
				// The floor bounds the step of a state that hardly ever leaves.
				rate = max(rate/64, leavingRate(m.problem, int(state), m.problem.Choice(int(state), int(m.Policy[state]))))
			}
			h[state] += excess / rate
			m.top = max(m.top, h[state])
		}
	}
}

func (s *Search) bestState() int { return max(0, slices.Index(s.h, s.extentOfH().Upper)) }
