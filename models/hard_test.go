package models

import (
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

func TestHardHasItsClosedFormGain(t *testing.T) {
	for _, c := range []set{
		{"n": 4, "actions": 3, "gamma": 0.9, "p": 0.9, "best": 0.91},
		{"n": 3, "actions": 2, "gamma": 0.999, "p": 0.999, "best": 0.9995},
		{"n": 1, "actions": 5, "gamma": 0.5, "p": 0.2, "best": 1},
	} {
		m, roots, actions, gamma := mustBuild(t, "hard", c), int(c["n"]), int(c["actions"]), c["gamma"]
		earned := func(p float64) float64 { return (1 - gamma) / (2 - gamma) / (1 - gamma*p) }
		for number := range int(math.Pow(c["actions"], c["n"])) {
			policy, want := mdp.Policy{Action: make([]int32, m.States())}, 0.0
			for root, rest := 0, number; root < roots; root, rest = root+1, rest/actions {
				hold := c["p"]
				if policy.Action[root] = int32(rest % actions); rest%actions == (root+1)%actions {
					hold = c["best"]
				}
				want += earned(hold) / c["n"]
			}
			e, err := solve.Evaluate(t.Context(), m, policy, solve.Options{Tolerance: 1e-10})
			if err != nil {
				t.Fatal(err)
			}
			if math.Abs(e.Gain-want) > 1e-9 || math.Abs(e.Optimum.Mid()-earned(c["best"])) > 1e-9 {
				t.Fatalf("%v, policy %d: gain %v of %v, want %v of %v", c, number, e.Gain, e.Optimum, want, earned(c["best"]))
			}
		}
	}
}
