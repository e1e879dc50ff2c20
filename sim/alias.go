package sim

// Walker's alias method. A row of n transitions becomes n equally likely slots,
// each shared between its own transition and one other. One 64-bit draw times n
// gives the slot in its high word and the share in its low word, so a chance is
// off by no more than the rounding of the row's sums.

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

type slot struct {
	// share is the part of 2^64 that goes to next[1], the slot's own transition.
	share uint64
	next  [2]int32
}

// aliasTables draws the transitions of a model. It is read-only once built.
type aliasTables struct {
	stateStart, rowStart []int64
	slots                []slot
	// slotReward matches slot.next. It is nil if choiceReward says it all.
	slotReward   [][2]float64
	choiceReward []float64
}

func (t *aliasTables) draw(choice int64, random uint64) (next int, reward float64) {
	first := t.rowStart[choice]
	offset, fraction := bits.Mul64(random, uint64(t.rowStart[choice+1]-first))
	i := first + int64(offset)
	_, own := bits.Sub64(fraction, t.slots[i].share, 0) // a branch here would be mispredicted
	if t.slotReward == nil {
		return int(t.slots[i].next[own&1]), t.choiceReward[choice]
	}
	return int(t.slots[i].next[own&1]), t.slotReward[i][own&1]
}

func newAliasTables(m *mdp.Model, reward int) (aliasTables, error) {
	r, transitions := &m.Rewards[reward], int64(m.Transitions())
	t := aliasTables{stateStart: m.StateStart, rowStart: m.RowStart, choiceReward: m.Expected(reward)}
	bytes := 16 * transitions
	if r.Transition != nil {
		bytes *= 2
	}
	if !memory.Fits(bytes) {
		return t, fmt.Errorf("%w: simulating it takes another %d MiB of memory", mdp.ErrTooLarge, bytes>>20)
	}
	t.slots = memory.Make[slot](transitions)
	if r.Transition != nil {
		t.slotReward = memory.Make[[2]float64](transitions)
	}
	par.Threads(0).For(par.NewSplit(m.Choices(), transitions), func(lo, hi int) {
		var p pairing
		for c := lo; c < hi; c++ {
			next, weight := m.Row(c)
			first := m.RowStart[c]
			p.pair(weight, func(own, other int, share uint64) {
				t.slots[first+int64(own)] = slot{share, [2]int32{next[other], next[own]}}
				if t.slotReward != nil {
					t.slotReward[first+int64(own)] = [2]float64{earned(m, r, c, other), earned(m, r, c, own)}
				}
			})
		}
	})
	return t, nil
}

// earned is the whole reward for the k-th transition of a choice.
func earned(m *mdp.Model, r *mdp.Reward, choice, k int) (total float64) {
	if r.Choice != nil {
		total = r.Choice[choice]
	}
	if r.Transition != nil {
		total += r.Transition[m.RowStart[choice]+int64(k)]
	}
	return total
}

// A pairing is the scratch space for building rows.
type pairing struct {
	mass        []float64
	light, full []int
}

// pair calls fill once for each slot of a row.
func (p *pairing) pair(weight []float64, fill func(own, other int, share uint64)) {
	total := 0.0
	for _, w := range weight {
		total += w
	}
	p.mass, p.light, p.full = p.mass[:0], p.light[:0], p.full[:0]
	for i, w := range weight {
		if p.mass = append(p.mass, w/total*float64(len(weight))); p.mass[i] < 1 {
			p.light = append(p.light, i)
		} else {
			p.full = append(p.full, i)
		}
	}
	for len(p.light) > 0 && len(p.full) > 0 {
		own, other := p.light[len(p.light)-1], p.full[len(p.full)-1]
		p.light = p.light[:len(p.light)-1]
		fill(own, other, uint64(p.mass[own]*(1<<64)))
		if p.mass[other] = p.mass[other] - 1 + p.mass[own]; p.mass[other] < 1 {
			p.light, p.full = append(p.light, other), p.full[:len(p.full)-1]
		}
	}
	for _, rest := range [][]int{p.light, p.full} {
		for _, own := range rest {
			fill(own, own, math.MaxUint64)
		}
	}
}
