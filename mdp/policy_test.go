package mdp

import (
	"math"
	"testing"
)

func TestPolicyChance(t *testing.T) {
	m := mustNew(t, twoStates())
	for p, want := range map[*Policy][]float64{
		{Action: []int32{1, 0}}:                 {0, 1, 1},
		{Probability: []float64{0.25, 0.75, 1}}: {0.25, 0.75, 1},
	} {
		wantEqual(t, "error", p.Validate(m), nil)
		wantEqual(t, "chances", []float64{p.Chance(m, 0, 0), p.Chance(m, 0, 1), p.Chance(m, 1, 0)}, want)
	}
}

func TestPolicyValidateRefuses(t *testing.T) {
	m := mustNew(t, twoStates())
	for want, p := range map[string]Policy{
		"needs either":                            {},
		"1 actions in the policy for 2 states":    {Action: []int32{0}},
		`"high": the policy takes action 1`:       {Action: []int32{0, 1}},
		"for 3 choices":                           {Probability: []float64{1}},
		`"try": the policy's probability is NaN`:  {Probability: []float64{1, math.NaN(), 1}},
		`"low": the policy's probabilities sum t`: {Probability: []float64{1, 1, 1}},
	} {
		wantError(t, p.Validate(m), want)
	}
}
