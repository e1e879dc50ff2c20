package solve_test

// Small models on which solvers are known to go wrong.

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

func TestClosedFormsByEveryMethod(t *testing.T) {
	for name, test := range map[string]struct {
		states [][]action
		gains  []float64
	}{
		"periodic":          {[][]action{{to(1, 1)}, {to(0, 0)}}, []float64{0.5, 0.5}},
		"two closed states": {[][]action{{to(0, 1)}, {to(1, 0)}, {either(0, 1, 0.75, 9)}}, []float64{1, 0, 0.25}},
		"slow switching":    {[][]action{{either(0, 1, 1e-4, 1)}, {either(1, 0, 1e-4, 0)}}, []float64{0.5, 0.5}},
		"negative rewards":  {[][]action{{to(1, -100), to(0, -200)}, {to(0, -50)}}, []float64{-75, -75}},
		"pays at each step": {[][]action{{to(0, -1), to(1, -1)}, {to(0, 20)}}, []float64{9.5, 9.5}},
		// Staying ties with going on by one step's values, but earns nothing.
		"tie with a self-loop": {[][]action{{to(0, 0), to(1, 0)}, {to(1, 0), to(2, 0)}, {to(2, 1)}}, []float64{1, 1, 1}},
		"zero is best":         {[][]action{{to(2, 0), to(1, 0)}, {to(2, 0), to(0, 0)}, {to(2, -2.5)}}, []float64{0, 0, -2.5}},
		"no rewards at all":    {[][]action{{to(1, 0)}, {either(0, 1, 0.3, 0)}}, []float64{0, 0}},
		"forbidden by penalty": {[][]action{{to(1, 1e-3), to(0, -1e12)}, {to(0, 0)}}, []float64{5e-4, 5e-4}},
	} {
		for _, method := range allMethods {
			t.Run(name+"/"+method.String(), func(t *testing.T) {
				m := build(t, test.states...)
				result := certified(t, m, solve.Options{Method: method})
				if err := checkTrue(m, solve.Options{}, result); err != nil {
					t.Error(err)
				}
				for s, gain := range test.gains {
					assertHolds(t, result.From(s), gain)
				}
			})
		}
	}
}

func TestRareSwitchesKeepTheirDigits(t *testing.T) {
	for _, p := range []float64{1e-7, 1e-15, 1e-40, 1e-200} {
		m := build(t, []action{either(0, 1, 2*p, 1)}, []action{either(1, 0, p, 0)})
		assertHolds(t, certified(t, m, solve.Options{}).Interval, 1.0/3)
	}
}

func TestAnswerFollowsScaleShiftAndSign(t *testing.T) {
	for _, scale := range []float64{1, -1, 1e-290, -1e290, 0x1p-40} {
		for _, shift := range []float64{0, -2, 1e9} {
			r := func(x float64) float64 { return scale * (x + shift) }
			m := build(t, []action{to(0, r(1)), to(1, r(0))}, []action{to(0, r(4))})
			opt := solve.Options{}
			if scale < 0 {
				opt.Direction = solve.Minimize
			}
			assertHolds(t, certified(t, m, opt).Interval, r(2))
		}
	}
}

func TestStartDistributionWeighsClosedClasses(t *testing.T) {
	m := build(t, []action{to(0, 1)}, []action{to(1, 5)})
	opt := solve.Options{Start: []mdp.Start{{State: 0, Probability: 0.25}, {State: 1, Probability: 0.75}}}
	result := certified(t, m, opt)
	if assertHolds(t, result.Interval, 4); result.Uniform() {
		t.Error("the gain is said to be the same from both states")
	}
	e := must(solve.Evaluate(t.Context(), m, result.Policy, opt))(t)
	if math.Abs(e.Frequency[0]-0.25) > 1e-12 || math.Abs(e.Frequency[1]-0.75) > 1e-12 {
		t.Errorf("frequencies %v, want 0.25 and 0.75", e.Frequency)
	}
}

func TestToleranceIsOnTheValue(t *testing.T) {
	m := build(t, []action{either(0, 1, 0.5, 5), to(1, 10)}, []action{to(1, -1)})
	for _, method := range allMethods {
		result := must(solve.Optimize(t.Context(), m, solve.Options{Discount: 0.95, Tolerance: 1e-9, Method: method}))(t)
		// Puterman's two-state example: (5 − 5.5α)/((1 − α/2)(1 − α)).
		if assertHolds(t, result.Interval, -60.0/7); result.Status != solve.Optimal || result.Interval.Width() > 1e-9 {
			t.Errorf("%v: %v with %v", method, result.Status, result.Interval)
		}
	}
}

func TestEarlyStopsSayWhy(t *testing.T) {
	m := build(t, []action{either(0, 1, 0.125, 1)}, []action{either(1, 0, 0.25, 0)})
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	for want, result := range map[solve.Status]*solve.Result{
		solve.Timeout:        must(solve.Optimize(expired, m, solve.Options{}))(t),
		solve.Interrupted:    must(solve.Optimize(stopAfter(t.Context(), 0), m, solve.Options{}))(t),
		solve.PrecisionLimit: must(solve.Optimize(t.Context(), m, solve.Options{Tolerance: 1e-30}))(t),
	} {
		if assertHolds(t, result.Interval, 2.0/3); result.Status != want || result.Policy.Validate(m) != nil {
			t.Errorf("status %v, want %v, with policy %v", result.Status, want, result.Policy)
		}
	}
}

func TestBadOptionsAreExplained(t *testing.T) {
	m := build(t, []action{to(0, 1)})
	for want, opt := range map[string]solve.Options{
		"long-run average": {Discount: 1},
		"between 0 and 1":  {Discount: math.NaN()},
		"must be positive": {Tolerance: -1},
		"choose one of":    {Reward: "profit"},
		"not a state":      {Start: []mdp.Start{{State: 7, Probability: 1}}},
		"unknown method":   {Method: 9},
	} {
		if _, err := solve.Optimize(t.Context(), m, opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
