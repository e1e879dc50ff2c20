package sim

import (
	"fmt"
	"math"

	"github.com/longrun-mdp/longrun/mdp"
)

// A Tally answers a [Request]. Its counts are positive and add up to the
// request's. A successor may appear more than once, with different rewards.
type Tally []Outcome

// An Outcome is a group of draws that have one successor.
type Outcome struct {
	Next  int
	Count int64
	// Reward is the mean reward of the group, and Variance the mean squared
	// distance from it: zero where every draw earned the same.
	Reward, Variance float64
}

// Moments returns the number of draws, and the sum and the sum of squares of
// their rewards less centre. A centre in the reward range keeps the digits that
// a variance needs.
func (t Tally) Moments(centre float64) (count int64, sum, squares float64) {
	for _, o := range t {
		n, x := float64(o.Count), o.Reward-centre
		count, sum, squares = count+o.Count, sum+n*x, squares+n*(x*x+o.Variance)
	}
	return count, sum, squares
}

// check tells whether t can be the answer to a request for count draws.
func (t Tally) check(count int64, states int, rewards mdp.Interval) error {
	var total int64
	for _, o := range t {
		switch {
		case o.Next < 0 || o.Next >= states:
			return fmt.Errorf("the next state is %d; it must be from 0 to %d", o.Next, states-1)
		case o.Count < 1:
			return fmt.Errorf("an outcome has the count %d; it must be positive", o.Count)
		case o.Count > count-total:
			return fmt.Errorf("the counts add up to more than the %d draws asked for", count)
		case !(o.Variance >= 0 && o.Variance <= math.MaxFloat64):
			return fmt.Errorf("a variance is %v; it must be finite and not negative", o.Variance)
		}
		if err := checkReward(o.Reward, rewards); err != nil {
			return err
		}
		// No rewards in the range vary more than those at its two ends.
		most := (rewards.Upper - o.Reward) * (o.Reward - rewards.Lower)
		if declared(rewards) && o.Variance > most+roundingOfMeans(rewards)*rewards.Width() {
			return fmt.Errorf("rewards from %v to %v cannot have the mean %v and the variance %v; widen the range, or divide by the count and not by one less",
				rewards.Lower, rewards.Upper, o.Reward, o.Variance)
		}
		total += o.Count
	}
	if total != count {
		return fmt.Errorf("the counts add up to %d, but %d draws were asked for", total, count)
	}
	return nil
}

// roundingOfMeans is the error allowed in a mean of rewards from a range.
func roundingOfMeans(rewards mdp.Interval) float64 {
	return 1e-9 * max(-rewards.Lower, rewards.Upper)
}

// A pool groups draws by successor, so that its size is bounded whatever the rewards.
type pool struct {
	tally   Tally
	groupOf map[int]int
}

func (p *pool) add(o Outcome) {
	i, met := p.groupOf[o.Next]
	if !met {
		if p.groupOf == nil {
			p.groupOf = map[int]int{}
		}
		p.groupOf[o.Next], p.tally = len(p.tally), append(p.tally, o)
		return
	}
	group := &p.tally[i]
	group.Count += o.Count
	share, change := float64(o.Count)/float64(group.Count), o.Reward-group.Reward
	group.Variance = (1-share)*group.Variance + share*o.Variance + share*(1-share)*change*change
	// Rounding must not carry the mean past the rewards that it comes from.
	group.Reward = min(max(group.Reward+share*change, min(group.Reward, o.Reward)), max(group.Reward, o.Reward))
}
