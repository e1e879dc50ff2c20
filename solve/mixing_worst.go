package solve

// The worst mixing over all deterministic policies. They are enumerated if the work
// allows. Otherwise a local search, which changes one action at a time, gives lower
// bounds; one periodic or multichain policy settles the matter either way.

import (
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/mdp"
)

type worstSearch struct {
	*mixingMeter
	m        *mdp.Model
	worst    Mixing
	examined int
	// ceiling is the largest upper bound of any policy examined.
	ceiling struct{ time, ratio float64 }
}

// include raises the lower bounds to those of one policy.
func (w *worstSearch) include(found Mixing) {
	raise := func(worst *Extent, by Extent) {
		if by.Lower > worst.Lower {
			worst.Lower, worst.Reason = by.Lower, by.Reason
		}
	}
	raise(&w.worst.Time, found.Time)
	raise(&w.worst.Ratio, found.Ratio)
}

func (w *worstSearch) finished() bool {
	return w.work <= 0 || w.ctx.Err() != nil || w.worst.Time.Infinite() && w.worst.Ratio.Infinite()
}

// examine returns a score that grows with the mixing time or, once that is known
// to be infinite, with the ratio.
func (w *worstSearch) examine(policy []int32) (score float64) {
	const graphWork, setUp = 100, 5000
	w.spend(setUp + graphWork*int64(w.m.States()+w.m.Transitions()/w.m.Choices()*w.m.States()))
	found, left := w.measureSmall(graph.Graph{Rows: &w.m.Rows, Policy: policy})
	w.examined++
	w.ceiling.time, w.ceiling.ratio = max(w.ceiling.time, found.Time.Upper), max(w.ceiling.ratio, found.Ratio.Upper)
	if w.include(found); w.worst.Time.Infinite() {
		return found.Ratio.Lower
	}
	return found.Time.Lower + left
}

func (w *worstSearch) run(optimal []int32) {
	if w.finished() {
		return
	}
	policies, before := 1.0, w.work
	for s := range w.m.States() {
		policies *= float64(w.m.Actions(s))
	}
	// Other policies may mix more slowly, and so cost more, than the first.
	const margin = 1.5
	if w.examine(optimal); (policies-1)*margin*float64(before-w.work) <= float64(w.work) {
		if w.enumerate(optimal) {
			w.worst.Time.Upper = max(w.worst.Time.Lower, w.ceiling.time)
			w.worst.Ratio.Upper = max(w.worst.Ratio.Lower, w.ceiling.ratio)
		}
		return
	}
	starts := [][]int32{w.always(0), w.always(math.MaxInt32), slices.Clone(optimal)}
	scores := make([]float64, len(starts))
	for i := 0; i < len(starts) && !w.finished(); i++ {
		scores[i] = w.examine(starts[i])
	}
	for range starts {
		if best := slices.Index(scores, slices.Max(scores)); w.m.States() <= mostDenseStates {
			w.climb(starts[best], scores[best])
			scores[best] = -1
		}
	}
}

// always is the policy that takes one action everywhere, or else a state's last.
func (w *worstSearch) always(action int) []int32 {
	policy := make([]int32, w.m.States())
	for s := range policy {
		policy[s] = int32(min(action, w.m.Actions(s)-1))
	}
	return policy
}

// enumerate examines all policies but the first, and reports whether it got through.
func (w *worstSearch) enumerate(first []int32) bool {
	policy := slices.Clone(first)
	for s := 0; s < len(policy); {
		if policy[s] = (policy[s] + 1) % int32(w.m.Actions(s)); policy[s] == first[s] {
			s++
			continue
		}
		if w.finished() {
			return false
		}
		w.examine(policy)
		s = 0
	}
	return true
}

func (w *worstSearch) climb(policy []int32, score float64) {
	for rose := true; rose; {
		rose = false
		for s := range policy {
			for a := range int32(w.m.Actions(s)) {
				if w.finished() {
					return
				}
				kept := policy[s]
				if a == kept {
					continue
				}
				policy[s] = a
				if tried := w.examine(policy); tried > score {
					score, rose = tried, true
				} else {
					policy[s] = kept
				}
			}
		}
	}
}

// commonMassBound is Doeblin's bound on every policy's mixing time: if all rows have
// a mass α in common, the distance after t steps is at most 2(1−α)ᵗ.
func commonMassBound(rows *mdp.Rows) float64 {
	law, common := make([]float64, rows.States()), make([]float64, rows.States())
	addRow(common, rows, 0, 1)
	first, _ := rows.Row(0)
	shared := slices.Compact(slices.Sorted(slices.Values(first)))
	for c := 1; c < rows.Choices() && len(shared) > 0; c++ {
		addRow(law, rows, c, 1)
		shared = slices.DeleteFunc(shared, func(t int32) bool {
			common[t] = min(common[t], law[t])
			return common[t] == 0
		})
		next, _ := rows.Row(c)
		for _, t := range next {
			law[t] = 0
		}
	}
	mass := 0.0
	for _, t := range shared {
		mass += common[t]
	}
	if mass == 0 {
		return math.Inf(1)
	}
	return max(1, math.Ceil(math.Log(mixedDistance/2)/math.Log1p(-min(mass, 1))))
}
