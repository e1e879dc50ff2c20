package learn

// The critic that reuses every step. With N visits of a pair, n states met and t
// steps so far, it takes the model
//
//	P̂ = (count + 0.1/n)/(N + 0.1)      r̂ = the pair's mean reward, or all steps' if N = 0
//
// and evaluates the policy exactly with the reward r̂ + bonus·√(ln(t+1)/(N + 1/4)).
//
// The prior makes P̂ dense, so it is never stored: P̂ = C + leak·1ᵀ/n, where C holds
// the counts and leak = 0.1/(N + 0.1).

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

// prior is the number of imagined visits of each pair.
const prior = 0.1

type counts struct {
	*walker
	bonus float64
	// forgets makes each evaluation use only the steps of its own round.
	forgets bool
	threads int

	tallies []tally // by pair
	total   float64 // of all rewards
	gain    float64 // of the last evaluation
	q       []float64
	chain   chain
}

// A tally is what has followed a pair.
type tally struct {
	visits, reward float64
	// next is in rising order.
	next  []int32
	count []float64
}

func (t *tally) add(next int32, reward float64) {
	t.visits++
	t.reward += reward
	i, found := slices.BinarySearch(t.next, next)
	if !found {
		t.next, t.count = slices.Insert(t.next, i, next), slices.Insert(t.count, i, 0)
	}
	t.count[i]++
}

func (c *counts) beginRound() int64 {
	if c.forgets {
		for i := range c.tallies {
			t := &c.tallies[i]
			*t = tally{next: t.next[:0], count: t.count[:0]}
		}
	}
	return c.steps / 20
}

func (c *counts) follow(steps int64) error {
	c.tallies = grown(c.tallies, c.pairs())
	for range steps {
		pair := c.draw()
		reward, err := c.step(pair)
		if err != nil {
			return err
		}
		c.tallies = grown(c.tallies, c.pairs())
		c.tallies[pair].add(c.here.state, reward)
		c.total += reward
	}
	return nil
}

func (c *counts) meanReward(t *tally) float64 {
	if t.visits > 0 {
		return t.reward / t.visits
	}
	return c.overallReward()
}

func (c *counts) overallReward() float64 { return c.total / float64(max(c.steps, 1)) }

func (c *counts) values(ctx context.Context) ([]float64, error) {
	// Taking off the last gain keeps the solves small, and so accurate.
	q, logSteps := grown(c.q, c.pairs()), math.Log1p(float64(c.steps))
	for pair := range q {
		t := &c.tallies[pair]
		q[pair] = c.meanReward(t) + c.bonus*math.Sqrt(logSteps/(t.visits+0.25)) - c.gain
	}
	r := make([]float64, len(c.met))
	for s, p := range c.met {
		for pair := p.first; pair < p.end; pair++ {
			r[s] += c.chance[pair] * q[pair]
		}
	}
	h, rise := c.chain.evaluate(ctx, c.fillMatrix(), r)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for pair := range q {
		t, ahead := &c.tallies[pair], 0.0
		for i, next := range t.next {
			ahead += t.count[i] * h[next]
		}
		q[pair] += ahead/(t.visits+prior) - rise
	}
	c.q, c.gain = q, c.gain+rise
	return q, nil
}

// fillMatrix makes the matrix I − C of the walker's policy, and returns its graph.
func (c *counts) fillMatrix() graph.Graph {
	n, a := len(c.met), &c.chain.matrix
	*a = linalg.Matrix{
		Start: append(a.Start[:0], 0), Lower: a.Lower[:0], Next: a.Next[:0], Rate: a.Rate[:0], Leak: a.Leak[:0],
		Threads: par.Threads(c.threads),
	}
	rate, eachOwnRow := make([]float64, n), make([]int64, n+1)
	for s, p := range c.met {
		begin, leak := len(a.Next), 0.0
		for pair := p.first; pair < p.end; pair++ {
			t := &c.tallies[pair]
			share := c.chance[pair] / (t.visits + prior)
			leak += share * prior
			if share < 1e-100 {
				continue
			}
			for i, next := range t.next {
				if next == p.state {
					continue
				}
				if rate[next] == 0 {
					a.Next = append(a.Next, next)
				}
				rate[next] += share * t.count[i]
			}
		}
		row := a.Next[begin:]
		slices.Sort(row)
		for _, next := range row {
			a.Rate, rate[next] = append(a.Rate, rate[next]), 0
		}
		lower, _ := slices.BinarySearch(row, p.state)
		a.Start, a.Lower, a.Leak = append(a.Start, int64(len(a.Next))), append(a.Lower, int32(lower)), append(a.Leak, leak)
		eachOwnRow[s+1] = int64(s + 1)
	}
	return graph.Graph{Rows: &mdp.Rows{StateStart: eachOwnRow, RowStart: a.Start, Next: a.Next, Weight: a.Rate}}
}
