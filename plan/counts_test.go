package plan

import (
	"context"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/sim"
)

func TestCountsPoolGroupsBySuccessor(t *testing.T) {
	s := hiddenRewards{simulatorOf(t, leakModel(t, 0.5, 0.5))}
	c := NewCounts(s.Space(), s.Info())
	for _, tally := range []sim.Tally{{{Next: 1, Count: 1, Reward: 1}, {Next: 0, Count: 4, Reward: 0.5}, {Next: 1, Count: 1}}, {{Next: 1, Count: 2}}} {
		if err := c.Add(0, tally...); err != nil {
			t.Fatal(err)
		}
	}
	for _, bad := range []sim.Outcome{{Next: 2, Count: 1}, {}, {Count: MaxBudget}, {Count: 1, Reward: 2}, {Count: 1, Variance: math.NaN()}} {
		if c.Add(0, sim.Outcome{Count: 1}, bad) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	want := sim.Tally{{Next: 0, Count: 4, Reward: 0.5}, {Next: 1, Count: 4, Reward: 0.25, Variance: 3.0 / 16}}
	if !reflect.DeepEqual(c.Row(0), want) || c.Total() != 8 {
		t.Errorf("got %v of %d samples, want %v", c.Row(0), c.Total(), want)
	}
	m := must(c.Model())(t)
	if !reflect.DeepEqual(m.Next, []int32{0, 1, 0, 1}) || !reflect.DeepEqual(m.Weight, []float64{0.5, 0.5, 1, 1}) || !reflect.DeepEqual(m.Expected(0), []float64{0.375, 0, 0}) {
		t.Errorf("the model has %v and %v", m.Rows, m.Expected(0))
	}
}

// A shortSimulator gives its last request one draw too few.
type shortSimulator struct{ sim.Simulator }

func (s shortSimulator) Sample(ctx context.Context, requests []sim.Request) ([]sim.Tally, error) {
	tallies, err := s.Simulator.Sample(ctx, requests)
	tallies[len(tallies)-1][0].Count--
	return tallies, err
}

func TestDrawKeepsNothingOfAWrongBatch(t *testing.T) {
	s := simulatorOf(t, riverModel(t))
	c := NewCounts(s.Space(), s.Info())
	if err := c.DrawEach(t.Context(), shortSimulator{s}, 1, 100); err == nil || !strings.Contains(err.Error(), `state "5", action "right"`) || c.Total() != 0 {
		t.Errorf("got %v, and kept %d samples", err, c.Total())
	}
}
