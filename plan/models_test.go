package plan

import (
	"os"
	"strconv"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/models"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

// A testModel has rewards in [0, 1].
type testModel struct {
	name  string
	model *mdp.Model
}

// fourModels returns River, Queue, Garnet and Hard.
func fourModels(t testing.TB) []testModel {
	return []testModel{{"River", riverModel(t)}, {"Queue", queueModel(t)}, {"Garnet", garnetModel(t, 50, 1)}, {"Hard", hardModel(t, 0.9, 0.01)}}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// needFull skips a long statistical test unless it is asked for.
func needFull(t testing.TB) {
	if os.Getenv("LONGRUN_FULL") == "" {
		t.Skip("set LONGRUN_FULL=1 to run this")
	}
}

func riverModel(t testing.TB) *mdp.Model {
	return must(models.Build(t.Context(), "riverswim", nil))(t)
}

func queueModel(t testing.TB) *mdp.Model {
	m := must(models.Build(t.Context(), "access", nil))(t)
	d, pay := m.Data(), make([]float64, m.Choices())
	for choice, reward := range m.Expected(0) {
		pay[choice] = reward / 8
	}
	d.Rewards = []mdp.Reward{{Name: "reward", Choice: pay}}
	return must(mdp.New(d))(t)
}

func garnetModel(t testing.TB, states, draw int) *mdp.Model {
	parameters := map[string]float64{"n": float64(states), "actions": 4, "branching": 5, "seed": float64(draw)}
	return must(models.Build(t.Context(), "garnet", parameters))(t)
}

// hardModel is the three-level instance with 4 states of 3 actions at the top.
// One action of each stays at level 2 with a chance that is higher by edge.
func hardModel(t testing.TB, gamma, edge float64) *mdp.Model {
	const tops, actions = 4, 3
	var b mdp.Builder
	restart := func(c *mdp.Choice[string]) {
		for x := range tops {
			c.To("top"+strconv.Itoa(x), (1-gamma)/tops)
		}
	}
	for x := range tops {
		for a := range actions {
			arm, p := strconv.Itoa(x*actions+a), gamma
			if a == (x+1)%actions {
				p += edge
			}
			b.Action("top"+strconv.Itoa(x), strconv.Itoa(a), 0).To("paid"+arm, 1)
			restart(b.Action("paid"+arm, "wait", 1).To("paid"+arm, gamma*p).To("idle"+arm, gamma*(1-p)))
			restart(b.Action("idle"+arm, "wait", 0).To("idle"+arm, gamma))
		}
	}
	return must(b.Build())(t)
}

// simulatorOf declares the reward range [0, 1].
func simulatorOf(t testing.TB, m *mdp.Model) *sim.Model {
	return must(must(sim.NewModel(m, ""))(t).With(sim.Overrides{RewardRange: mdp.Interval{Upper: 1}}))(t)
}

func optimalGain(t testing.TB, m *mdp.Model) float64 {
	return must(solve.Optimize(t.Context(), m, solve.Options{Tolerance: 1e-9}))(t).Gain
}

func policyGain(t testing.TB, m *mdp.Model, p mdp.Policy) float64 {
	return must(solve.Evaluate(t.Context(), m, p, solve.Options{Tolerance: 1e-9}))(t).Gain
}

func TestFourModelsHaveTheirKnownGains(t *testing.T) {
	known := map[string]float64{"River": 0.428622, "Queue": 0.343455, "Hard": 0.502260}
	for _, m := range fourModels(t) {
		if want, ok := known[m.name]; ok {
			if got := optimalGain(t, m.model); got < want-1e-6 || got > want+1e-6 {
				t.Errorf("%s has the gain %v, want %v", m.name, got, want)
			}
		}
	}
}
