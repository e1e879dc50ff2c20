package mdp

// Transforms that keep states and actions. Each row becomes (1−rate)·P + rate·X,
// where X is the mean of the state's rows (mixing), the uniform law (restarts) or
// staying put (Schweitzer). Only mixing changes the rewards, in the same way.

import (
	"fmt"
	"slices"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/internal/memory"
)

// A Transform is a model derived from another, with the way back. A policy's gain
// in Model is that of the mapped policy in the original, except with restarts.
type Transform struct {
	Model         *Model
	explore, stay float64
}

// Mix takes a uniformly random action with probability rate. That makes every
// policy irreducible exactly when each state can reach every other.
func Mix(m *Model, rate float64) (*Transform, error) {
	mixed, err := blend(m, rate, true, func(s int, add func(int32, float64)) {
		for a := range m.Actions(s) {
			m.addRow(m.Choice(s, a), rate/float64(m.Actions(s)), add)
		}
	})
	return &Transform{Model: mixed, explore: rate}, err
}

// Restart jumps to a uniformly random state with probability rate, which makes
// every policy irreducible and moves the optimum by at most rate times the span of
// the optimal bias. Nothing maps back exactly, so it returns only the model.
func Restart(m *Model, rate float64) (*Model, error) {
	return blend(m, rate, false, func(_ int, add func(int32, float64)) {
		for t := range m.States() {
			add(int32(t), rate/float64(m.States()))
		}
	})
}

// Schweitzer stays put with probability rate, which makes every policy aperiodic.
func Schweitzer(m *Model, rate float64) (*Transform, error) {
	lazy, err := blend(m, rate, false, func(s int, add func(int32, float64)) { add(int32(s), rate) })
	return &Transform{Model: lazy, stay: rate}, err
}

// Policy returns what a valid policy of t.Model is in the original.
func (t *Transform) Policy(p Policy) Policy {
	if t.explore == 0 {
		return p
	}
	var chances []float64
	for s := range t.Model.States() {
		for a := range t.Model.Actions(s) {
			chances = append(chances, (1-t.explore)*p.Chance(t.Model, s, a)+t.explore/float64(t.Model.Actions(s)))
		}
	}
	return Policy{Probability: chances}
}

// Bias returns what a bias in t.Model is in the original.
func (t *Transform) Bias(bias []float64) []float64 {
	bias = slices.Clone(bias)
	for s := range bias {
		bias[s] *= 1 - t.stay
	}
	return bias
}

func (m *Model) addRow(choice int, share float64, add func(int32, float64)) {
	next, weight := m.Row(choice)
	share /= accurate.Sum(weight)
	for i, t := range next {
		add(t, share*weight[i])
	}
}

func blend(m *Model, rate float64, mixRewards bool, extra func(s int, add func(int32, float64))) (*Model, error) {
	if !(rate > 0 && rate < 1) {
		return nil, fmt.Errorf("the rate is %v; it must be above 0 and below 1", rate)
	}
	if m.Time != Discrete {
		return nil, fmt.Errorf("a change to each step has no meaning in %v time", m.Time)
	}
	const most = 1 << 28
	size := int64(m.Transitions())
	for s := 0; s < m.States() && size <= most; s++ {
		extra(s, func(int32, float64) { size += int64(m.Actions(s)) })
	}
	if size > most || !memory.Fits(12*size) {
		return nil, fmt.Errorf("%w to transform: the result must fit in memory and have at most %d transitions", ErrTooLarge, most)
	}
	d := m.Data()
	d.RowStart, d.Next, d.Weight, d.Rewards = []int64{0}, make([]int32, 0, size), make([]float64, 0, size), nil
	add := func(t int32, w float64) { d.Next, d.Weight = append(d.Next, t), append(d.Weight, w) }
	for s := range m.States() {
		for a := range m.Actions(s) {
			m.addRow(m.Choice(s, a), 1-rate, add)
			extra(s, add)
			d.RowStart = append(d.RowStart, int64(len(d.Next)))
		}
	}
	for i, r := range m.Rewards {
		values := slices.Clone(m.Expected(i))
		for s := 0; mixRewards && s < m.States(); s++ {
			first, end := m.ChoicesOf(s)
			mean := 0.0
			for _, x := range values[first:end] {
				mean += x / float64(end-first)
			}
			for c := first; c < end; c++ {
				values[c] = (1-rate)*values[c] + rate*mean
			}
		}
		d.Rewards = append(d.Rewards, Reward{Name: r.Name, Choice: values})
	}
	return New(d)
}
