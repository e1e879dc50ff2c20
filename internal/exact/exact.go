// Package exact answers questions about tiny models in fractions, by enumeration
// and Gaussian elimination. It is the tests' oracle, and shares no logic with the
// solver.
package exact

import (
	"math/big"

	"github.com/longrun-mdp/longrun/mdp"
)

func rat(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

func zeros(n int) []*big.Rat {
	v := make([]*big.Rat, n)
	for i := range v {
		v[i] = new(big.Rat)
	}
	return v
}

func addProduct(to, a, b *big.Rat) { to.Add(to, new(big.Rat).Mul(a, b)) }

// A Chain is a model under a policy.
type Chain struct {
	// generator and reward are per unit of time.
	generator [][]*big.Rat
	reward    []*big.Rat
}

// Follow returns the chain of a policy, with the model's first reward.
func Follow(m *mdp.Model, policy mdp.Policy) Chain {
	n := m.States()
	chain := Chain{make([][]*big.Rat, n), zeros(n)}
	for s := range n {
		row, time := zeros(n), new(big.Rat)
		for a := range m.Actions(s) {
			c, chance := m.Choice(s, a), rat(policy.Chance(m, s, a))
			if chance.Sign() == 0 {
				continue
			}
			duration, sum := rat(1), new(big.Rat)
			if m.Duration != nil {
				duration = rat(m.Duration[c])
			}
			addProduct(time, chance, duration)
			addProduct(chain.reward[s], chance, rat(m.Expected(0)[c]))
			next, weight := m.Row(c)
			for _, w := range weight {
				sum.Add(sum, rat(w))
			}
			if m.Time != mdp.Continuous {
				chance.Quo(chance, sum)
			}
			for k, t := range next {
				addProduct(row[t], chance, rat(weight[k]))
				addProduct(row[s], chance, rat(-weight[k]))
			}
		}
		for _, x := range row {
			x.Quo(x, time)
		}
		chain.generator[s] = row
		chain.reward[s].Quo(chain.reward[s], time)
	}
	return chain
}

// solve returns one solution of a consistent system, given as rows with the
// right-hand side last. Free unknowns are zero.
func solve(rows [][]*big.Rat) []*big.Rat {
	unknowns := len(rows[0]) - 1
	var pivots []int
	for column := range unknowns {
		top := len(pivots)
		for r := top; r < len(rows) && rows[top][column].Sign() == 0; r++ {
			rows[top], rows[r] = rows[r], rows[top]
		}
		if top == len(rows) || rows[top][column].Sign() == 0 {
			continue
		}
		for r, row := range rows {
			if r != top && row[column].Sign() != 0 {
				factor := new(big.Rat).Quo(row[column], rows[top][column])
				factor.Neg(factor)
				for j, x := range rows[top] {
					if x.Sign() != 0 {
						addProduct(row[j], factor, x)
					}
				}
			}
		}
		pivots = append(pivots, column)
	}
	x := zeros(unknowns)
	for r, column := range pivots {
		x[column].Quo(rows[r][unknowns], rows[r][column])
	}
	return x
}

// expand solves Q y₀ = 0, Q y₁ = y₀ − r, Q y₂ = y₁, ... for so many terms. All
// but the last are unique (Puterman, Theorem 8.2.8).
func (c Chain) expand(reward []*big.Rat, terms int) []*big.Rat {
	n := len(reward)
	var rows [][]*big.Rat
	for term := range terms {
		for s := range n {
			row := zeros(terms*n + 1)
			for t, q := range c.generator[s] {
				row[term*n+t].Set(q)
			}
			if term > 0 {
				row[(term-1)*n+s].SetInt64(-1)
			}
			if term == 1 {
				row[terms*n].Neg(reward[s])
			}
			rows = append(rows, row)
		}
	}
	return solve(rows)
}

// Gain returns the long-run average reward from each state.
func (c Chain) Gain() []*big.Rat { return c.expand(c.reward, 2)[:len(c.reward)] }

// Bias returns the bias of each state.
func (c Chain) Bias() []*big.Rat { return c.expand(c.reward, 3)[len(c.reward) : 2*len(c.reward)] }

// Frequency returns the long-run share of time in a state, from each state.
func (c Chain) Frequency(state int) []*big.Rat {
	c.reward = zeros(len(c.reward))
	c.reward[state].SetInt64(1)
	return c.Gain()
}

// Value returns the discounted values or, for a discount of zero, the gain.
func (c Chain) Value(discount float64) []*big.Rat {
	if discount == 0 {
		return c.Gain()
	}
	rows := make([][]*big.Rat, len(c.reward))
	for s := range rows {
		rows[s] = append(zeros(len(rows)), new(big.Rat).Set(c.reward[s]))
		for t, q := range c.generator[s] {
			addProduct(rows[s][t], rat(-discount), q)
		}
		rows[s][s].Add(rows[s][s], rat(1)).Sub(rows[s][s], rat(discount))
	}
	return solve(rows)
}

// Policies yields every deterministic policy, in storage that it reuses.
func Policies(m *mdp.Model) func(yield func(mdp.Policy) bool) {
	return func(yield func(mdp.Policy) bool) {
		action := make([]int32, m.States())
		for s := 0; s < len(action) && yield(mdp.Policy{Action: action}); {
			for s = 0; s < len(action); s++ {
				if action[s]++; int(action[s]) < m.Actions(s) {
					break
				}
				action[s] = 0
			}
		}
	}
}

// Optimum returns the greatest (sign +1) or least (−1) [Chain.Value] of each state.
func Optimum(m *mdp.Model, discount float64, sign int) (best []*big.Rat) {
	for policy := range Policies(m) {
		values := Follow(m, policy).Value(discount)
		if best == nil {
			best = values
		}
		for s, v := range values {
			if v.Cmp(best[s]) == sign {
				best[s] = v
			}
		}
	}
	return best
}

// Encloses reports whether x lies in an interval.
func Encloses(i mdp.Interval, x *big.Rat) bool {
	lower, upper := rat(i.Lower), rat(i.Upper)
	return (i.Lower < 0 && lower == nil || lower != nil && lower.Cmp(x) <= 0) &&
		(i.Upper > 0 && upper == nil || upper != nil && upper.Cmp(x) >= 0)
}
