package search

import (
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/kernel"
	"github.com/longrun-mdp/longrun/mdp"
)

// A Lesson is what one search can pass on to a search of a similar problem.
type Lesson struct {
	h      []float64
	policy []int32
	factor float64
	sign   float64
	// average is false if there was a discount.
	average, easy       bool
	method              Method
	fastest, firstWidth float64
	// levels and after are those of the rows whose first offset lies at rows.
	levels *graph.Levels
	after  *afterstates
	rows   *int64
	relay  *Relay
}

// warmShift is the first shift of a search that starts near its answer. A longer
// horizon would let one bad policy undo all that was learnt.
const warmShift = firstShift / 16

// Lesson returns what a finished search has learnt, given its vector times a
// factor of ±1. It copies nothing.
func (s *Search) Lesson(h []float64, factor float64) *Lesson {
	p := s.problem
	return &Lesson{h, s.Policy, factor, p.Sign, p.Discount == 1, s.inSingle() && !s.triedGroups, s.method, s.fastest, s.firstWidth, s.levels, s.after, identity(&p.Rows), nil}
}

// Easy reports whether short solves in single precision were enough. The lesson may be nil.
func (l *Lesson) Easy() bool { return l != nil && l.easy }

func identity(rows *mdp.Rows) *int64 { return &rows.RowStart[0] }

// WithPolicy returns the lesson for another policy, or for none.
func (l Lesson) WithPolicy(policy []int32) *Lesson {
	l.policy = policy
	return &l
}

// Blend returns the first lesson, but with a weighted sum of the vectors of all.
func Blend(lessons []*Lesson, weights []float64) *Lesson {
	blend := *lessons[0]
	blend.h, blend.factor = make([]float64, len(blend.h)), 1
	for i, l := range lessons {
		kernel.AddScaled(blend.h, weights[i]*l.factor, l.h)
	}
	return &blend
}

// ForChain returns the lesson for a policy's chain on some of the states, whose reward has a sign.
func (l Lesson) ForChain(states []int32, sign float64) *Lesson {
	h := make([]float64, len(states))
	for i, s := range states {
		h[i] = l.h[s]
	}
	l.h, l.policy, l.sign = h, nil, sign
	return &l
}

// A Relay passes a packed matrix along searches that differ only in their rewards,
// of which each has ended before the next begins.
type Relay struct{ last *Search }

// With returns a lesson, which may be nil, for the relay's next search.
func (r *Relay) With(l *Lesson) *Lesson {
	var passed Lesson
	if l != nil {
		passed = *l
	}
	passed.relay = r
	return &passed
}

// takeOver takes the matrix of an earlier search, if that is for the same method.
func (s *Search) takeOver(old *Search) {
	if old == nil || old.sliced == nil || !old.inSingle() || old.method != s.method || (old.levels != nil) != (s.method == Krylov) {
		return
	}
	s.sliced, s.rateUnit, s.levels, s.fastest = old.sliced, old.rateUnit, old.levels, max(s.fastest, old.fastest)
	s.grouping = old.grouping
}

// Recall starts a new search from a lesson, unless that is nil or does not fit.
func (s *Search) Recall(l *Lesson) {
	p := s.problem
	var old *Search
	if l != nil && l.relay != nil {
		old, l.relay.last = l.relay.last, s
	}
	if l == nil || len(l.h) != len(s.h) || l.sign != p.Sign || l.average != (p.Discount == 1) {
		return
	}
	for i, x := range l.h {
		s.h[i] = l.factor * x
	}
	for state, action := range l.policy {
		if int(action) < p.Actions(state) {
			s.Policy[state] = action
		}
	}
	s.cold, s.shift, s.firstWidth = false, warmShift, l.firstWidth
	if l.rows == identity(&p.Rows) {
		s.fastest, s.knownLevels = l.fastest, l.levels
		s.after, s.sought = l.after, l.after != nil
	}
	if s.Only == 0 && l.method != Sweeps && s.method == Sweeps {
		s.method = Krylov
	}
	s.takeOver(old)
}
