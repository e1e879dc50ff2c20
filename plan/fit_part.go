package plan

import (
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

// A part is a log without some of its states and choices, numbered afresh.
type part struct {
	counts  *Counts
	support [][]int32
	whole   *sim.Space
	// states and choices have the numbers in the whole log, as has outside.
	states, choices, outside []int
	// escapes counts the samples of its choices that lead outside, and are left out.
	escapes int64
}

// newPart keeps the marked states and, of their choices, the marked ones that have
// samples left. Nil marks keep all.
func newPart(whole *Counts, support [][]int32, states, choices []bool) *part {
	p, space := &part{whole: whole.space}, &sim.Space{StateStart: []int64{0}}
	number := slices.Repeat([]int{-1}, whole.space.States())
	for state := range number {
		if states == nil || states[state] {
			number[state], p.states = len(p.states), append(p.states, state)
		} else {
			p.outside = append(p.outside, state)
		}
	}
	p.counts = &Counts{space: space, info: whole.info}
	for _, state := range p.states {
		for choice := range choicesOf(whole.space, state) {
			if choices != nil && !choices[choice] {
				continue
			}
			row, samples := tallyInside(whole.rows[choice], number)
			if p.escapes += whole.samples[choice] - samples; choices != nil && samples == 0 {
				continue
			}
			p.choices = append(p.choices, choice)
			p.counts.rows, p.counts.samples, p.counts.total = append(p.counts.rows, row), append(p.counts.samples, samples), p.counts.total+samples
			if whole.space.Expected != nil {
				space.Expected = append(space.Expected, whole.space.Expected[choice])
			}
			if support != nil {
				p.support = append(p.support, renumbered(support[choice], number))
			}
		}
		space.StateStart = append(space.StateStart, int64(len(p.choices)))
	}
	for _, start := range whole.space.Start {
		if len(space.Start) == 0 && number[start.State] >= 0 {
			space.Start = []mdp.Start{{State: number[start.State], Probability: 1}}
		}
	}
	return p
}

func tallyInside(row sim.Tally, number []int) (kept sim.Tally, samples int64) {
	for _, o := range row {
		if o.Next = number[o.Next]; o.Next >= 0 {
			kept, samples = append(kept, o), samples+o.Count
		}
	}
	return kept, samples
}

func renumbered(states []int32, number []int) (kept []int32) {
	for _, state := range states {
		if number[state] >= 0 {
			kept = append(kept, int32(number[state]))
		}
	}
	return kept
}

// gather takes marks on the choices of the whole log to those of the part.
func (p *part) gather(marks []bool) []bool {
	own := make([]bool, len(p.choices))
	for i, choice := range p.choices {
		own[i] = marks[choice]
	}
	return own
}

// spread returns the policy of the whole log that follows own inside the part.
func (p *part) spread(own, elsewhere mdp.Policy) mdp.Policy {
	actions := slices.Clone(elsewhere.Action)
	for i, state := range p.states {
		actions[state] = int32(p.choices[p.counts.space.Choice(i, int(own.Action[i]))] - p.whole.Choice(state, 0))
	}
	return mdp.Policy{Action: actions}
}

// lasting marks the states from which the marked choices are seen to go on for ever.
func lasting(counts *Counts, choices []bool) []bool {
	type source struct{ state, choice int32 }
	states := counts.space.States()
	sources, ways, successors := make([][]source, states), make([]int, states), make([]int, len(choices))
	var ended []int
	for state := range states {
		for choice := range choicesOf(counts.space, state) {
			if !choices[choice] || counts.samples[choice] == 0 {
				continue
			}
			ways[state], successors[choice] = ways[state]+1, len(counts.rows[choice])
			for _, o := range counts.rows[choice] {
				sources[o.Next] = append(sources[o.Next], source{int32(state), int32(choice)})
			}
		}
		if ways[state] == 0 {
			ended = append(ended, state)
		}
	}
	lasts := slices.Repeat([]bool{true}, states)
	for i := 0; i < len(ended); i++ {
		lasts[ended[i]] = false
		for _, from := range sources[ended[i]] {
			if successors[from.choice]--; successors[from.choice] > 0 {
				continue
			}
			if ways[from.state]--; ways[from.state] == 0 {
				ended = append(ended, int(from.state))
			}
		}
	}
	return lasts
}

// An Estimate is the optimum of the model that has a log's frequencies and mean
// rewards. It proves nothing, and tends to flatter.
type Estimate struct {
	// Policy takes the most sampled action in a dead end, or the first.
	Policy mdp.Policy
	// Gain is from the start or, if that is a dead end, from the first other state.
	// StartMatters is true if it differs between states.
	Gain         float64
	StartMatters bool
	// DeadEnds are the states that the log never leaves, or leaves only for other dead
	// ends. The model is without them, and without the Dropped samples that enter them.
	DeadEnds []int
	Dropped  int64
}

// estimate uses only the marked choices, or all. Its gain is NaN if they all end.
func (f *fitter) estimate(choices []bool) (Estimate, error) {
	space, samples := f.counts.space, f.counts.samples
	if choices == nil {
		choices = slices.Repeat([]bool{true}, len(samples))
	}
	p := newPart(f.counts, nil, lasting(f.counts, choices), choices)
	e := Estimate{Policy: mdp.Policy{Action: make([]int32, space.States())}, Gain: math.NaN(), DeadEnds: p.outside, Dropped: p.escapes}
	for _, state := range p.outside {
		own := samples[space.StateStart[state]:space.StateStart[state+1]]
		e.Policy.Action[state] = int32(slices.Index(own, slices.Max(own)))
	}
	if len(p.states) == 0 {
		return e, nil
	}
	m, err := p.counts.Model()
	if err != nil {
		return e, err
	}
	best, err := solve.Optimize(f.ctx, m, solve.Options{Threads: f.Threads})
	if err != nil {
		return e, err
	}
	e.Policy, e.Gain, e.StartMatters = p.spread(best.Policy, e.Policy), best.Gain, !best.Uniform()
	return e, nil
}
