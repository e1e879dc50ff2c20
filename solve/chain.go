package solve

import (
	"fmt"
	"math/big"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/mdp"
)

// follow returns the chain that a policy makes of a problem.
func follow(m *mdp.Model, p *check.Problem, policy mdp.Policy) (*check.Problem, error) {
	var transitions int64
	for s := range m.States() {
		for a := range m.Actions(s) {
			if c := m.Choice(s, a); policy.Chance(m, s, a) > 0 {
				transitions += m.RowStart[c+1] - m.RowStart[c]
			}
		}
	}
	chain := emptyLike(p, m.States(), int64(m.States()), transitions)
	for s := range m.States() {
		if policy.Action != nil {
			chain.copyChoice(p, m.Choice(s, int(policy.Action[s])))
		} else if !chain.mixChoices(p, s, policy.Probability) {
			return nil, fmt.Errorf("state %q: a probability of the policy is too small to be multiplied by the model's; set it to zero", m.StateName(s))
		}
		chain.endState()
	}
	if p.Duration != nil {
		chain.Duration = underPolicy(m, p.Duration, policy)
	}
	return earning(chain.Problem, m, p, policy), nil
}

// mixChoices adds the row that is a state's rows mixed by their probabilities.
// Each of its numbers is off by a few roundings, which the checker is told of. It
// fails if one would underflow.
func (d derived) mixChoices(p *check.Problem, s int, probability []float64) bool {
	first, end := p.ChoicesOf(s)
	total := accurate.Sum(probability[first:end])
	for c := first; c < end; c++ {
		next, weight := p.Row(c)
		if probability[c] == 0 {
			continue
		}
		scale := probability[c] / total
		if !p.Rates {
			// The row is divided by its sum anyway, so it can be lifted clear of underflow.
			scale = probability[c] * 0x1p200 / accurate.Sum(weight)
		}
		for k, t := range next {
			if d.addTransition(t, scale*weight[k]); min(scale, scale*weight[k]) < 0x1p-1022 {
				return false
			}
		}
	}
	d.endChoice(0)
	d.Fuzz = 0x1p-50
	return true
}

// underPolicy returns for each state the mean of a quantity over its actions.
func underPolicy(m *mdp.Model, ofChoice []float64, policy mdp.Policy) []float64 {
	mean := make([]float64, m.States())
	for s := range mean {
		if first, end := m.ChoicesOf(s); policy.Action != nil {
			mean[s] = ofChoice[first+int(policy.Action[s])]
		} else {
			mean[s] = accurate.Mean(policy.Probability[first:end], ofChoice[first:end])
		}
	}
	return mean
}

// earning returns a policy's chain with the reward of a problem on the same model.
func earning(chain *check.Problem, m *mdp.Model, p *check.Problem, policy mdp.Policy) *check.Problem {
	changed := *chain
	if changed.Reward = underPolicy(m, p.Reward, policy); policy.Action == nil {
		changed.Unrounded = func(s int) check.ExactRow { return mixExactly(p, s, policy.Probability) }
	}
	return &changed
}

// mixExactly is mixChoices in fractions.
func mixExactly(p *check.Problem, s int, probability []float64) check.ExactRow {
	mixed := check.ExactRow{Reward: new(big.Rat), Duration: new(big.Rat)}
	first, end := p.ChoicesOf(s)
	for i, chance := range accurate.Normalise(accurate.Rats(probability[first:end])) {
		if chance.Sign() == 0 {
			continue
		}
		row := p.ExactRow(first + i)
		for _, w := range row.Weight {
			mixed.Weight = append(mixed.Weight, w.Mul(w, chance))
		}
		mixed.Reward.Add(mixed.Reward, row.Reward.Mul(row.Reward, chance))
		mixed.Duration.Add(mixed.Duration, row.Duration.Mul(row.Duration, chance))
	}
	return mixed
}
