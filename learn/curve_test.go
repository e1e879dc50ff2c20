package learn_test

import (
	"math"
	"testing"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/learn"
	"github.com/longrun-mdp/longrun/solve"
)

func TestCurveOfTheUniformPolicy(t *testing.T) {
	for name, sign := range map[string]float64{"reward": 1, "cost": -1} {
		m := patience(name, sign, 0)
		curve := learn.Curve{Judge: must(learn.NewJudge(t.Context(), m, solve.Options{}))}
		r := must(learn.Run(t.Context(), envOf(m), curve.Watch(t.Context(), learn.Options{Steps: 5000, Beta: 1e-12})))
		for _, p := range curve.Points {
			if perStep := p.PseudoRegret / float64(p.Steps); !(math.Abs(perStep-(patienceOptimum-patienceUniform)) < 1e-5) {
				t.Errorf("%s: the pseudo-regret is %v a step after %d steps", name, perStep, p.Steps)
			}
		}
		last := curve.Points[len(curve.Points)-1]
		if !(last.Gap < 1e-5 && last.Reward == r.Reward/5000 && math.Abs(last.Regret-(5000*patienceOptimum-sign*r.Reward)) < 0.01) {
			t.Errorf("%s: the last point is %+v", name, last)
		}
	}
}

func TestQuantilesInterpolateOverTheCommonPoints(t *testing.T) {
	curves := []*learn.Curve{
		{Points: []learn.Point{{Steps: 10, Gap: 8}, {Steps: 20}}},
		{Points: []learn.Point{{Steps: 10, Gap: 1}}},
		{Points: []learn.Point{{Steps: 10, Gap: 2}}},
	}
	for level, want := range map[float64]float64{0: 1, 0.25: 1.5, 0.5: 2, 0.75: 5, 1: 8} {
		if got := learn.Quantile(curves, level); len(got) != 1 || got[0].Gap != want {
			t.Errorf("level %v: %v, want a gap of %v", level, got, want)
		}
	}
}

// The audit evaluates the same rounds by other code.
func TestAuditAgreesWithTheCurve(t *testing.T) {
	ctx, m := t.Context(), patience("cost", -3, 1)
	for name, opt := range everyLearner() {
		if opt.Steps = 2000; opt.Method == learn.DifferentialQ {
			continue
		}
		env := envOf(m)
		opt = must(opt.WithDefaults(env.Info()))
		beta := opt.Beta
		if opt.Update != iterate.Greedy {
			beta /= opt.RewardRange.Width()
		}
		audit := must(iterate.NewAudit(ctx, m, iterate.AuditOptions{Update: opt.Update, Beta: beta}))
		curve := learn.Curve{Judge: must(learn.NewJudge(ctx, m, solve.Options{}))}
		opt = curve.Watch(ctx, opt)
		record := opt.OnRound
		opt.OnRound = func(v learn.View) error {
			must(audit.Observe(ctx, must(v.Observation(m))))
			return record(v)
		}
		must(learn.Run(ctx, env, opt))
		report, last := audit.Report(), curve.Points[len(curve.Points)-1]
		if !report.FollowsUpdate || !(math.Abs(report.Last.Regret-last.Regret) < 0.01 && math.Abs(report.Last.PseudoRegret-last.PseudoRegret) < 0.01) {
			t.Errorf("%s: the audit ends with %+v, and the curve with %+v", name, report.Last, last)
		}
	}
}
