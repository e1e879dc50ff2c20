package iterate

// γ, the least long-run share of any state under any policy, takes one policy
// iteration for each state s, with a reward of −1 in s. The share is read from the
// stationary law and ties are judged relatively, so that a tiny γ keeps its digits.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/mdp"
)

// maxGammaWork is the most operations spent on γ over all policies.
const maxGammaWork = 5e9

// A ReducibleError says why no mixing can make a model's policies irreducible.
type ReducibleError struct {
	// Classes are the sets of states that no action leaves.
	Classes [][]int32
	model   *mdp.Model
}

func (e *ReducibleError) Error() string {
	var names []string
	for _, s := range e.Classes[0][:min(5, len(e.Classes[0]))] {
		names = append(names, e.model.StateName(int(s)))
	}
	return fmt.Sprintf("mixing cannot make every policy irreducible: no action leaves the set with %q (%d of %d states; such sets: %d); add restarts",
		names, len(e.Classes[0]), e.model.States(), len(e.Classes))
}

// MixIrreducible is [mdp.Mix], or a [*ReducibleError] if that would leave a policy reducible.
func MixIrreducible(ctx context.Context, m *mdp.Model, rate float64) (*mdp.Transform, error) {
	parts, err := graph.Graph{Rows: &m.Rows}.ClosedClasses(ctx)
	if err != nil {
		return nil, err
	}
	if parts.Count == 1 && !slices.Contains(parts.Of, graph.None) {
		return mdp.Mix(m, rate)
	}
	e, members := &ReducibleError{model: m}, parts.Members()
	for i := range parts.Count {
		e.Classes = append(e.Classes, members.At(i))
	}
	return nil, e
}

// Gamma returns γ over all policies: 0 if one is reducible or γ underflows, and NaN
// if the model cannot be factorised or would take more than 5e9 operations.
func Gamma(ctx context.Context, m *mdp.Model) (float64, error) {
	k, err := prepareKnown(ctx, m)
	if err != nil || k.lu == nil {
		return math.NaN(), err
	}
	gamma, action := 1.0, make([]int32, m.States())
	k.reward = make([]float64, m.Choices())
	for target := range action {
		clear(k.reward)
		for a := range m.Actions(target) {
			k.reward[m.Choice(target, a)] = -1
		}
		for rounds, changed := 0, true; changed; rounds++ {
			if _, err := k.evaluate(ctx, byChoice(k.rows, action)); err != nil || !k.irreducible() {
				return 0, err
			}
			if k.work > maxGammaWork || rounds > 1000 {
				return math.NaN(), nil
			}
			gamma, changed = min(gamma, slices.Min(k.stationary)), false
			for s := range action {
				for a := range m.Actions(s) {
					now, other := k.expect(m.Choice(s, int(action[s])), k.bias), k.expect(m.Choice(s, a), k.bias)
					if other-now > 1e-12*(math.Abs(now)+math.Abs(other)+k.stationary[target]) {
						action[s], changed = int32(a), true
					}
				}
			}
		}
	}
	return gamma, nil
}
