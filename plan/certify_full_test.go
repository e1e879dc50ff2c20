package plan

import (
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// certifyOften logs the figures of many runs, and returns their median samples.
func certifyOften(t *testing.T, runs int, o Options, problem func(run int) (*mdp.Model, sim.Simulator)) int64 {
	var samples []int64
	held, closed := 0, 0
	for run := range runs {
		m, s := problem(run)
		o.Seed, o.Threads = uint64(run), 1
		c := certified(t, s, o)
		if samples = append(samples, c.Samples); c.Status == Certified {
			closed++
		}
		if holds(t, m, c.Policy, *c.Interval) {
			held++
		}
	}
	slices.Sort(samples)
	t.Logf("%s, %d runs: %d true, %d certified; samples: least %.3g, median %.3g, 90%% %.3g, most %.3g", t.Name(), runs, held, closed,
		float64(samples[0]), float64(samples[runs/2]), float64(samples[runs*9/10]), float64(samples[runs-1]))
	if held*100 < runs*99 {
		t.Error("fewer than 99% of the intervals are true")
	}
	return samples[runs/2]
}

func TestFullCertify(t *testing.T) {
	needFull(t)
	try := func(name string, m *mdp.Model, s sim.Simulator, runs int, o Options, most int64) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if median := certifyOften(t, runs, o, func(int) (*mdp.Model, sim.Simulator) { return m, s }); median > most {
				t.Errorf("the median is over %d", most)
			}
		})
	}
	most := map[string]int64{"River": 1.05e6, "Queue": 2.8e6, "Garnet": 6e5, "Hard": 1.3e7}
	for _, m := range fourModels(t) {
		try(m.name, m.model, simulatorOf(t, m.model), 1000, Options{}, most[m.name])
		try(m.name+"/coins", m.model, withCoinRewards(t, m.model), 21, Options{}, DefaultCertifyBudget)
		try(m.name+"/eps0.05", m.model, simulatorOf(t, m.model), 21, Options{Epsilon: 0.05}, DefaultCertifyBudget)
	}
	for _, m := range []testModel{{"leak", leakModel(t, 1e-6, 1e-7)}, {"lastingLeak", leakModel(t, 1e-6, 0)}, {"absorbing", absorbingModel(t)}} {
		try(m.name, m.model, simulatorOf(t, m.model), 1000, Options{}, DefaultCertifyBudget)
	}
	// A leak that is seen about once is the hardest to allow for.
	m := leakModel(t, 1e-6, 1e-7)
	try("leak/unseen", m, simulatorOf(t, m), 1000, Options{Budget: 3e6}, 3e6)
	t.Run("Garnet/draws", func(t *testing.T) {
		t.Parallel()
		if median := certifyOften(t, 20, Options{}, func(run int) (*mdp.Model, sim.Simulator) {
			m := garnetModel(t, 50, run+1)
			return m, simulatorOf(t, m)
		}); median > most["Garnet"] {
			t.Errorf("the median is over %d", most["Garnet"])
		}
	})
}
