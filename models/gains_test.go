package models

import (
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/solve"
)

func TestKnownGains(t *testing.T) {
	for _, c := range []struct {
		name        string
		parameters  set
		gain, error float64
	}{
		// From an independent implementation of the same definitions.
		{"access-control", nil, 2.747642, 1e-6},
		{"hard", nil, 0.5022602, 1e-7},
		{"riverswim", nil, 0.428622, 1e-6},
		{"riverswim", set{"n": 12}, 0.428571, 1e-6},
		{"service", set{"cap": 30, "holding": 0.05}, -2.2999890, 1e-7},
		{"lostsales", set{"lead": 2, "position": 20}, -6.0936424, 1e-7},
		{"seasonal", set{"periods": 6, "cap": 30}, 16.7407352, 1e-7},
		{"maintenance", set{"parts": 2, "levels": 4}, -0.5836985, 1e-7},
		{"tandem", set{"cap": 10}, -1.3959972, 1e-7},
		{"fourqueue", set{"outer": 3, "inner": 2}, -2.8983774, 1e-7},
		// Dai and Gluzman's optima of the criss-cross network in light traffic.
		{"crisscross", set{"cap": 12, "arrival": 0.3, "mu2": 1.5}, -0.671, 5e-4},
		{"crisscross", set{"cap": 12, "arrival": 0.3, "mu2": 1}, -0.843, 5e-4},
		// Cutting at age 1 earns 1 in each cycle of 1/0.9 + 1 steps.
		{"forest", set{"n": 100}, 9.0 / 19, 1e-6},
	} {
		r, err := solve.Optimize(t.Context(), mustBuild(t, c.name, c.parameters), solve.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if r.Status != solve.Optimal || math.Abs(r.Gain-c.gain) > c.error+r.Interval.Width() {
			t.Errorf("%s %v: %v with gain in %v, want %v", c.name, c.parameters, r.Status, r.Interval, c.gain)
		}
	}
}
