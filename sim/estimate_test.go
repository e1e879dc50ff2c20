package sim_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// scripted is an environment with one state and action, whose rewards are given.
type scripted struct {
	reward func(step int) (float64, error)
	steps  int
}

func (*scripted) Info() sim.Info                  { return sim.Info{} }
func (*scripted) Variables([]float64)             {}
func (*scripted) Reset(uint64) (sim.State, error) { return sim.State{Actions: 1}, nil }

func (s *scripted) Step(int) (sim.State, float64, error) {
	s.steps++
	reward, err := s.reward(s.steps)
	return sim.State{Actions: 1}, reward, err
}

func always(action int) sim.Actor {
	return func(sim.Env, sim.State, *rand.Rand) (int, error) { return action, nil }
}

// stickyEnv pays 1 in the state "on". Under "slow" that is a quarter of the time,
// and under "fast" half. The list orders the actions of "off".
func stickyEnv(t *testing.T, actions ...string) (*mdp.Model, sim.Env) {
	t.Helper()
	var b mdp.Builder
	for _, action := range actions {
		leave := map[string]float64{"slow": 0.05, "fast": 0.15, "other": 1}[action]
		b.Action("off", action, 0).To("on", leave).To("off", 1-leave)
	}
	b.Action("on", "wait", 1).To("off", 0.15).To("on", 0.85)
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	simulated, err := sim.NewModel(m, "")
	if err != nil {
		t.Fatal(err)
	}
	return m, simulated.Env()
}

func TestEstimateCoversTheGain(t *testing.T) {
	const runs = 400
	_, env := stickyEnv(t, "slow")
	covered, flagged := 0, 0
	for seed := range uint64(runs) {
		e, err := sim.EstimateGain(t.Context(), env, always(0), 10_000, seed)
		if err != nil {
			t.Fatal(err)
		}
		if e.Interval.Contains(0.25) {
			covered++
		}
		if e.Correlated {
			flagged++
		}
	}
	// 380 are expected, with a standard deviation of 4.4.
	if covered < 365 || covered > 394 || flagged > 15 {
		t.Errorf("of %d intervals %d hold the gain, and %d are flagged", runs, covered, flagged)
	}
}

func TestEstimateOfARamp(t *testing.T) {
	for _, batch := range []int{5, 1024} { // the second merges blocks
		steps := 21 * batch
		ramp := &scripted{reward: func(step int) (float64, error) { return float64(step), nil }}
		e, err := sim.EstimateGain(t.Context(), ramp, always(0), int64(steps), 1)
		// The variance of 1, ..., 20 is 35.
		gain, width := float64(batch+1+steps)/2, 2*2.093024*float64(batch)*math.Sqrt(35.0/20)
		if err != nil || e.Gain != gain || math.Abs(e.Interval.Width()/width-1) > 1e-6 || !e.Correlated {
			t.Errorf("got %+v, %v; want %v and the width %v", e, err, gain, width)
		}
	}
}

func TestEstimateSoFar(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want, act := range map[error]func() error{
		broken:           func() error { return broken },
		context.Canceled: func() error { cancel(); return nil },
	} {
		env, run := &scripted{reward: func(step int) (float64, error) {
			if step == 500 {
				return 3, act()
			}
			return 3, nil
		}}, t.Context()
		if want == context.Canceled {
			run = ctx
		}
		if e, err := sim.EstimateGain(run, env, always(0), 1e9, 1); !errors.Is(err, want) || e.Gain != 3 || e.Steps < 499 || e.Steps > 600 {
			t.Errorf("got %+v, %v; want %v", e, err, want)
		}
	}
}

func TestEstimateRefuses(t *testing.T) {
	for want, c := range map[string]struct {
		reward float64
		action int
		steps  int64
	}{"too few": {0, 0, 99}, "took action 1": {0, 1, 100}, "must be finite": {math.NaN(), 0, 100}} {
		env := &scripted{reward: func(int) (float64, error) { return c.reward, nil }}
		if e, err := sim.EstimateGain(t.Context(), env, always(c.action), c.steps, 1); err == nil || !strings.Contains(err.Error(), want) || !math.IsNaN(e.Gain) {
			t.Errorf("got %+v, %v; want %q", e, err, want)
		}
	}
}

func TestTableActorMatchesNames(t *testing.T) {
	m, _ := stickyEnv(t, "slow", "fast")
	run := func(env sim.Env) (sim.Estimate, error) {
		table, err := sim.NewTableActor(m, mdp.Policy{Probability: []float64{0.8, 0.2, 1}})
		if err != nil {
			t.Fatal(err)
		}
		return sim.EstimateGain(t.Context(), env, table.Act, 400_000, 1)
	}
	_, reordered := stickyEnv(t, "other", "fast", "slow")
	if e, err := run(reordered); err != nil || math.Abs(e.Gain-0.07/0.22) > 0.01 {
		t.Errorf("got %+v, %v; want 0.318", e, err)
	}
	_, poorer := stickyEnv(t, "slow")
	if _, err := run(poorer); err == nil || !strings.Contains(err.Error(), `takes "fast" in state "off"`) {
		t.Errorf("got %v", err)
	}
}
