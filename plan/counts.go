package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// Counts holds what samples have shown: for each choice, how often each successor
// followed, and with what rewards. Its size does not grow with repeated transitions.
type Counts struct {
	space *sim.Space
	info  sim.Info
	// rows has one outcome for each successor of a choice, sorted by successor.
	rows    []sim.Tally
	samples []int64
	total   int64
}

// NewCounts returns an empty store. Of info it uses RewardRange and Minimize.
func NewCounts(space *sim.Space, info sim.Info) *Counts {
	return &Counts{space: space, info: info, rows: make([]sim.Tally, space.Choices()), samples: make([]int64, space.Choices())}
}

// Add records draws from a choice. It changes nothing if it returns an error.
func (c *Counts) Add(choice int, outcomes ...sim.Outcome) error {
	if err := c.check(choice, outcomes); err != nil {
		return err
	}
	row := c.rows[choice]
	known := len(row)
	for _, o := range outcomes {
		c.samples[choice] += o.Count
		c.total += o.Count
		if at, found := slices.BinarySearchFunc(row[:known], o, bySuccessor); found {
			row[at] = merged(row[at], o)
		} else {
			row = append(row, o)
		}
	}
	if len(row) > known {
		row = sortedAndMerged(row)
	}
	c.rows[choice] = row
	return nil
}

func (c *Counts) check(choice int, outcomes sim.Tally) error {
	if choice < 0 || choice >= len(c.rows) {
		return fmt.Errorf("there is no choice %d; choices run from 0 to %d", choice, len(c.rows)-1)
	}
	room, allowed := MaxBudget-c.total, c.info.RewardRange
	for _, o := range outcomes {
		switch {
		case o.Next < 0 || o.Next >= c.space.States():
			return fmt.Errorf("the next state is %d; it must be from 0 to %d", o.Next, c.space.States()-1)
		case o.Count < 1 || o.Count > room:
			return fmt.Errorf("a count is %d; it must be positive, and all together may be %d", o.Count, int64(MaxBudget))
		case !(math.Abs(o.Reward) <= math.MaxFloat64 && o.Variance >= 0 && o.Variance <= math.MaxFloat64):
			return fmt.Errorf("rewards have the mean %v and the variance %v; both must be finite, and the variance not negative", o.Reward, o.Variance)
		case allowed != mdp.Interval{} && !allowed.Contains(o.Reward):
			return fmt.Errorf("the reward %v is outside the declared range from %v to %v; widen the range", o.Reward, allowed.Lower, allowed.Upper)
		}
		room -= o.Count
	}
	return nil
}

func bySuccessor(a, b sim.Outcome) int { return cmp.Compare(a.Next, b.Next) }

func sortedAndMerged(row sim.Tally) sim.Tally {
	slices.SortStableFunc(row, bySuccessor)
	kept := row[:1]
	for _, o := range row[1:] {
		if last := &kept[len(kept)-1]; last.Next == o.Next {
			*last = merged(*last, o)
		} else {
			kept = append(kept, o)
		}
	}
	return kept
}

// merged pools two groups of draws. Equal rewards stay exact, with no variance.
func merged(a, b sim.Outcome) sim.Outcome {
	count := a.Count + b.Count
	shareA, shareB := float64(a.Count)/float64(count), float64(b.Count)/float64(count)
	step := b.Reward - a.Reward
	mean := min(max(a.Reward+shareB*step, min(a.Reward, b.Reward)), max(a.Reward, b.Reward))
	variance := shareA*a.Variance + shareB*b.Variance + shareA*shareB*step*step
	return sim.Outcome{Next: a.Next, Count: count, Reward: mean, Variance: min(variance, math.MaxFloat64)}
}

// Total returns the number of samples of all choices.
func (c *Counts) Total() int64 { return c.total }

// Samples returns the number of samples of a choice.
func (c *Counts) Samples(choice int) int64 { return c.samples[choice] }

// Row returns one outcome for each successor seen, in their order. Do not change it.
func (c *Counts) Row(choice int) sim.Tally { return c.rows[choice] }

// pooled returns all the draws of a choice as one group.
func (c *Counts) pooled(choice int) (all sim.Outcome) {
	for k, o := range c.rows[choice] {
		if k == 0 {
			all = o
		} else {
			all = merged(all, o)
		}
	}
	return all
}

// MeanReward returns a choice's expected reward if that is declared, else the
// mean of its samples. Without either it is the worst of the reward range.
func (c *Counts) MeanReward(choice int) float64 {
	switch {
	case c.space.Expected != nil:
		return c.space.Expected[choice]
	case c.samples[choice] > 0:
		return c.pooled(choice).Reward
	case c.info.Minimize:
		return c.info.RewardRange.Upper
	}
	return c.info.RewardRange.Lower
}

// Model returns the empirical model: the observed frequencies, and the rewards of
// [Counts.MeanReward]. A choice without samples stays where it is. The one reward
// is named "cost" if it is to be minimised, so the solver's defaults apply.
func (c *Counts) Model() (*mdp.Model, error) {
	d := c.space.Data()
	d.RowStart = make([]int64, 1, len(c.rows)+1)
	reward := mdp.Reward{Name: "reward", Choice: make([]float64, len(c.rows))}
	if c.info.Minimize {
		reward.Name = "cost"
	}
	for state := range c.space.States() {
		for choice := range choicesOf(c.space, state) {
			if c.samples[choice] == 0 {
				d.Next, d.Weight = append(d.Next, int32(state)), append(d.Weight, 1)
			}
			for _, o := range c.rows[choice] {
				d.Next, d.Weight = append(d.Next, int32(o.Next)), append(d.Weight, float64(o.Count)/float64(c.samples[choice]))
			}
			d.RowStart = append(d.RowStart, int64(len(d.Next)))
			reward.Choice[choice] = c.MeanReward(choice)
		}
	}
	d.Rewards = []mdp.Reward{reward}
	return mdp.New(d)
}

// Outline returns a model with the states and actions of a simulator, in which
// nothing moves. It serves to read and write policies.
func Outline(s sim.Simulator) (*mdp.Model, error) { return NewCounts(s.Space(), s.Info()).Model() }

// choicesOf yields the choices of a state.
func choicesOf(space *sim.Space, state int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for choice := space.StateStart[state]; choice < space.StateStart[state+1] && yield(int(choice)); choice++ {
		}
	}
}
