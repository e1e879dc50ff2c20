package search

// Improvement that reads only some of the rows. Where the spread of h is small,
// most rewards are too low to win even by leading straight to its top. And once the
// width is falling, only a choice that lost by less than the width is likely to win
// later: a full pass lists those, and the next ones try no others. Their estimate is
// then too hopeful, so a search never ends on it alone.

import (
	"math"

	"github.com/longrun-mdp/longrun/internal/kernel"
)

type shortlist struct {
	// rivals has for each block of states the listed choices, by state and without
	// the policy's own. It is nil if there is no list.
	rivals [][]kernel.Pair
	// listedAt is the width when a list was last tried, and short is true if the
	// last pass kept to one.
	listedAt float64
	short    bool
}

// planPass settles whether a pass keeps to the list. It returns by how much a choice
// may lose and still be listed, which is zero for no list.
func (s *Search) planPass() (near float64) {
	width := s.Estimate.Width()
	if s.short = s.rivals != nil && s.stuck < 4; s.short {
		return width
	}
	s.rivals = nil
	settling := s.falling >= 2 && s.last.changed < s.choices/256 && (s.listedAt == 0 || width < s.listedAt/4)
	if !settling || s.Only == Sweeps || s.margin.side != 0 || s.choices < 3*s.states || s.states <= smallModel {
		return 0
	}
	s.rivals, s.listedAt = make([][]kernel.Pair, s.split().Blocks()), width
	return width
}

// isScreened reports whether the rewards alone rule out enough choices to repay picking the rest.
func (s *Search) isScreened(spread float64) bool {
	return s.Only != Sweeps && !s.timed() && !s.cold && s.choices > 2*s.states && s.states > smallModel &&
		s.rowWork > 8 && spread < 2*s.firstWidth
}

// eachBatch calls do on the states lo..hi-1, a batch at a time.
func (m *improver) eachBatch(lo, hi int, do func(*improver)) {
	for ; lo < hi; lo += batch {
		m.count = min(batch, hi-lo)
		for i := range m.states[:m.count] {
			m.states[i] = int32(lo + i)
		}
		do(m)
	}
}

// improveBatch improves the policy in the batch's states, and sets their residuals.
func (m *improver) improveBatch() { m.challenge((*improver).tryHopeful) }

// improveShort is improveBatch for the listed choices alone.
func (m *improver) improveShort() { m.challenge((*improver).tryListed) }

func (m *improver) challenge(try func(*improver)) {
	m.hold()
	try(m)
	residual, held, extent := m.residual, m.held[:m.count], m.Interval
	for i, state := range m.states[:len(held)] {
		r := residual[state]
		if !(r >= extent.Lower && r <= extent.Upper) {
			widen(&extent, r)
		}
		if r > held[i] {
			m.countChange(state, r-held[i])
		}
	}
	m.Interval = extent
}

// hold sets the residuals of the batch's states under the policy as it is.
func (m *improver) hold() {
	states, first, policy, residual := m.states[:m.count], m.problem.StateStart, m.Policy, m.residual
	pairs, held := m.pairs[:len(states)], m.held[:len(states)]
	for i, state := range states {
		pairs[i] = kernel.Pair{Choice: int32(first[state]) + policy[state], State: state}
	}
	m.run(held, pairs)
	for i, state := range states {
		residual[state] = held[i]
	}
}

// tryListed has the batch's part of the old list judged.
func (m *improver) tryListed() {
	last := m.states[m.count-1]
	for len(m.old) > 0 && m.old[0].State <= last {
		count := 0
		for count < min(batch, len(m.old)) && m.old[count].State <= last {
			m.pairs[count] = m.old[count]
			count++
		}
		m.old = m.old[count:]
		m.judge(count)
	}
}

// tryHopeful has the choices judged whose rewards give them a hope.
func (m *improver) tryHopeful() {
	p, count := m.problem, 0
	top := p.Discount*m.top + m.near
	if m.timed() {
		top = math.Inf(1)
	}
	for i, state := range m.states[:m.count] {
		first, end := int32(p.StateStart[state]), int32(p.StateStart[state+1])
		m.work += int64(end - first)
		current, hopeless := first+m.Policy[state], m.held[i]-(top-m.evaluate.H[state])
		for c := first; c < end; c += batch {
			stop := min(end, c+batch)
			if count+int(stop-c) > batch {
				m.judge(count)
				count = 0
			}
			count += hopeful(m.pairs[count:], m.reward[c:stop], m.sign, hopeless, kernel.Pair{Choice: c, State: state}, current)
		}
	}
	m.judge(count)
}

// hopeful lists, without branching, the choices from one on whose rewards are high enough.
func hopeful(pairs []kernel.Pair, reward []float64, sign, hopeless float64, pair kernel.Pair, current int32) (count int) {
	for _, r := range reward {
		pairs[count] = pair
		count += bit(sign*r > hopeless) & bit(pair.Choice != current)
		pair.Choice++
	}
	return count
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// judge keeps each state's action unless one of the pairs is better by more than
// rounding. The loser takes the winner's place among them.
func (m *improver) judge(count int) {
	pairs, found, residual := m.pairs[:count], m.found[:count], m.residual
	m.run(found, pairs)
	for i, pair := range pairs {
		if best := residual[pair.State]; found[i] > best && found[i] > best+m.noise(best, m.evaluate.H[pair.State]) {
			first := int32(m.problem.StateStart[pair.State])
			pairs[i].Choice, m.Policy[pair.State] = first+m.Policy[pair.State], pair.Choice-first
			residual[pair.State], found[i] = found[i], best
		}
	}
	m.listNear(count)
}

// listNear adds to the new list those of the pairs that only just lost.
func (m *improver) listNear(count int) {
	if m.near == 0 {
		return
	}
	pairs, kept := m.pairs[:count], 0
	first, policy, residual, near := m.problem.StateStart, m.Policy, m.residual, m.near
	for i, found := range m.found[:count] {
		pair := pairs[i]
		pairs[kept] = pair
		kept += bit(residual[pair.State]-found < near) & bit(pair.Choice != int32(first[pair.State])+policy[pair.State])
	}
	m.fresh, m.listed = append(m.fresh, pairs[:kept]...), m.listed+kept
}
