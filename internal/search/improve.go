package search

// Policy improvement: one pass over the model, in threads, with the choices going
// to the kernel in batches. Where it pays, select.go and afterstates.go leave most
// of their rows unread.

import (
	"math"
	"sync"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

// An improvement sums up one pass.
type improvement struct {
	mdp.Interval
	changed int
	// gained is the most that a new action added to a residual.
	gained float64
	// spread is the largest magnitude in h.
	spread float64
	work   int64
	// front lists the first few states whose action changed.
	front []int32
	// listed counts the choices on the new shortlist.
	listed int
}

func (a improvement) plus(b improvement) improvement {
	front := append(a.front, b.front[:min(len(b.front), frontSize-len(a.front))]...)
	return improvement{check.Join(a.Interval, b.Interval), a.changed + b.changed, max(a.gained, b.gained), 0, a.work + b.work, front, a.listed + b.listed}
}

// batch is the number of choices that are evaluated at once.
const batch = 512

// An improver is one thread's part of a pass.
type improver struct {
	*Search
	improvement
	evaluate kernel.Residuals
	// top is the largest entry of h. Choices that lose by less than near go on the
	// fresh list, while the old one is tried.
	top, near  float64
	old, fresh []kernel.Pair
	count      int
	states     [batch]int32
	pairs      [batch]kernel.Pair
	found      [batch]float64
	held       [batch]float64
}

// improvers spares small searches the clearing of so much scratch space.
var improvers = sync.Pool{New: func() any { return new(improver) }}

func (s *Search) newImprover(h []float64) *improver {
	p, m := s.problem, improvers.Get().(*improver)
	m.Search, m.near = s, 0
	m.improvement = improvement{Lower: math.Inf(1), Upper: math.Inf(-1)}
	m.evaluate = kernel.Residuals{
		RowStart: p.RowStart, Next: p.Next, Weight: p.Weight, Reward: s.reward, H: s.withGhosts(h[:len(s.h)]),
		Sign: s.sign, Discount: p.Discount, Leak: 1 - p.Discount, Rates: p.Rates, Ahead: 1 + 400/int(s.rowWork),
	}
	return m
}

func (m *improver) release() {
	m.Search, m.evaluate, m.old, m.fresh = nil, kernel.Residuals{}, nil, nil
	improvers.Put(m)
}

func (s *Search) improve() {
	extent := s.extentOfH()
	shared, screened, split, near := s.sharesRows(extent.Width()), s.isScreened(extent.Width()), s.split(), 0.0
	if shared {
		s.shortlist = shortlist{}
		s.expect()
	} else {
		near = s.planPass()
	}
	if !s.cold {
		s.fill(s.h)
	}
	s.last = s.Threads.Reduce(par.Singly(split.Blocks()), func(block, _ int) improvement {
		lo, hi := split.Run(block)
		m := s.newImprover(s.h)
		defer m.release()
		m.top, m.near = extent.Upper, near
		switch {
		case shared:
			m.improveByAfterstates(lo, hi)
		case s.short:
			m.old, m.fresh = s.rivals[block], s.rivals[block][:0]
			m.eachBatch(lo, hi, (*improver).improveShort)
		case screened:
			m.eachBatch(lo, hi, (*improver).improveBatch)
		default:
			m.improveAll(lo, hi)
		}
		if near > 0 {
			s.rivals[block] = m.fresh
		}
		return m.improvement
	}, improvement.plus)
	s.last = s.pooled(s.last)
	if 2*(s.last.listed+s.states) > s.choices {
		s.rivals = nil
	}
	s.last.spread = max(-extent.Lower, extent.Upper)
	s.Estimate, s.stale = s.last.Interval, s.stale || s.last.changed > 0
	if s.firstWidth == 0 {
		s.firstWidth = s.Estimate.Width()
	}
	s.cold, s.improved, s.narrowest = false, true, min(s.narrowest, s.Estimate.Width())
	s.Rounds++
	s.Work += s.last.work
}

// improveAll is improveBatch for a run of states, by evaluating all their choices.
func (m *improver) improveAll(lo, hi int) {
	starts := m.problem.StateStart
	for lo < hi {
		count, end := 0, lo
		for ; end < hi && starts[end+1]-starts[lo] <= batch; end++ {
			for c, stop := int32(starts[end]), int32(starts[end+1]); c < stop; c++ {
				m.pairs[count&(batch-1)] = kernel.Pair{Choice: c, State: int32(end)}
				count++
			}
		}
		if end == lo {
			m.eachBatch(lo, lo+1, (*improver).improveBatch)
			lo++
			continue
		}
		m.run(m.found[:count], m.pairs[:count])
		m.chooseAmongFound(lo, end)
		m.listNear(count)
		lo = end
	}
}

func (m *improver) chooseAmongFound(lo, hi int) {
	residual, extent := m.residual[lo:hi], m.Interval
	starts, policy := m.problem.StateStart[lo:][:len(residual)+1], m.Policy[lo:][:len(residual)]
	found := m.found[:]
	for i := range residual {
		own := found[:starts[i+1]-starts[i]]
		best := own[policy[i]]
		for _, r := range own {
			if r > best {
				best = m.switchAmong(lo+i, own)
				break
			}
		}
		if residual[i], found = best, found[len(own):]; !(best >= extent.Lower && best <= extent.Upper) {
			widen(&extent, best)
		}
	}
	m.Interval = extent
}

// switchAmong takes the best of a state's actions, if it beats the one held by
// more than rounding, and returns its residual.
func (m *improver) switchAmong(state int, own []float64) float64 {
	held := own[m.Policy[state]]
	action, best := -1, held+m.noise(held, m.h[state])
	for a, r := range own {
		if r > best {
			action, best = a, r
		}
	}
	if action < 0 {
		return held
	}
	m.Policy[state] = int32(action)
	m.countChange(int32(state), best-held)
	return best
}

func (m *improver) countChange(state int32, gained float64) {
	if m.changed++; gained > m.gained {
		m.gained = gained
	}
	if len(m.front) < frontSize && m.Rounds > 0 && len(m.h) > smallModel {
		m.front = append(m.front, state)
	}
}

// refreshResiduals sets the policy's residuals again.
func (s *Search) refreshResiduals() {
	s.Threads.For(s.split(), func(lo, hi int) {
		m := s.newImprover(s.h)
		defer m.release()
		m.eachBatch(lo, hi, (*improver).hold)
	})
}

func (m *improver) run(out []float64, pairs []kernel.Pair) {
	if m.cold {
		for i, pair := range pairs {
			out[i] = m.sign * m.reward[pair.Choice]
		}
		m.work += int64(len(pairs))
	} else {
		m.evaluate.Run(out, pairs)
		m.work += int64(len(pairs)) * m.rowWork
	}
	if duration := m.problem.Duration; duration != nil {
		for i, pair := range pairs {
			out[i] /= duration[pair.Choice]
		}
	}
}

// noise is the rounding in a residual of a state whose entry of h is here.
func (s *Search) noise(residual, here float64) float64 {
	return 0x1p-51 * (math.Abs(residual) + s.fastest*math.Abs(here))
}

func (s *Search) timed() bool { return s.problem.Rates || s.problem.Duration != nil }
