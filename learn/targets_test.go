package learn_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/learn"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

const never = math.MaxInt64

// stepsToOnePercent returns the first check at which the recommended policy is
// within 1% of the optimum, and stays so at every check up to twice that time.
func stepsToOnePercent(t *testing.T, m *mdp.Model, noise bool, opt learn.Options) int64 {
	ctx, settled := t.Context(), errors.New("settled")
	judge := must(learn.NewJudge(ctx, m, solve.Options{Threads: 1}))
	since := int64(never)
	opt.Checks, opt.Threads = learn.Checks(opt.Steps), 1
	opt.OnCheck = func(v learn.View) error {
		policy := must(must(v.Recommended(ctx)).On(m))
		if must(judge.Gap(ctx, policy)) > 0.01*math.Abs(judge.Optimum()) {
			since = never
		} else if since = min(since, v.Steps); v.Steps >= 2*since {
			return settled
		}
		return nil
	}
	env := envOf(m)
	if noise {
		env = &noisy{Env: env}
	}
	_, err := learn.Run(ctx, env, opt)
	if errors.Is(err, settled) {
		return since
	} else if err != nil {
		t.Error(err)
	}
	return never
}

func optIn(t *testing.T) {
	if os.Getenv("LONGRUN_FULL") != "1" {
		t.Skip("set LONGRUN_FULL=1 to run")
	}
}

func TestHundredThousandStates(t *testing.T) {
	optIn(t)
	m := builtin(t, "garnet", parameters{"n": 100_000, "actions": 4, "branching": 5})
	r := must(learn.Run(t.Context(), envOf(m), learn.Options{Steps: 3_000_000}))
	e := must(solve.Evaluate(t.Context(), m, must(r.Policy.On(m)), solve.Options{}))
	t.Logf("%d states met in %d rounds; gain %.4f of %.4f", r.Policy.States(), r.Rounds, e.Gain, e.Optimum.Mid())
	if e.Gap.Upper > 0.03*e.Optimum.Lower {
		t.Errorf("the gap is %v", e.Gap)
	}
}

// TestStepsToOnePercent prints the table of docs/learn.md.
func TestStepsToOnePercent(t *testing.T) {
	optIn(t)
	const seeds = 51
	fixed := func(name string, p parameters) func(uint64) *mdp.Model {
		m := builtin(t, name, p)
		return func(uint64) *mdp.Model { return m }
	}
	access, river6 := fixed("access", nil), fixed("riverswim", nil)
	garnet50 := func(seed uint64) *mdp.Model { return garnet(50, 5, 5, seed) }
	tasks := []struct {
		name  string
		model func(seed uint64) *mdp.Model
		noise bool
		// most has the targets of the first learners.
		most []int64
	}{
		{"access", access, false, []int64{3000, 12000}},
		{"riverswim-6", river6, false, []int64{150, 6000}},
		{"garnet-50-5-5", garnet50, false, []int64{1000, 8000}},
		{"riverswim-12", fixed("riverswim", parameters{"n": 12}), false, []int64{500}},
		{"noisy-access", access, true, nil},
		{"noisy-riverswim-6", river6, true, nil},
		{"noisy-garnet-50-5-5", garnet50, true, nil},
		{"garnet-30-10-2", func(seed uint64) *mdp.Model { return garnet(30, 10, 2, seed) }, false, nil},
		{"forest-10", fixed("forest", parameters{"n": 10}), false, nil},
		{"maze-6", fixed("maze", parameters{"side": 6}), false, nil},
		{"tandem-4", fixed("tandem", parameters{"cap": 4}), false, nil},
		{"crisscross-3", fixed("crisscross", parameters{"cap": 3, "arrival": 0.6}), false, nil},
	}
	learners := []struct {
		name string
		opt  learn.Options
	}{
		{"counts", learn.Options{}},
		{"td", learn.Options{Critic: learn.TD}},
		{"lstd", learn.Options{Critic: learn.LSTD}},
		{"differential-q", learn.Options{Method: learn.DifferentialQ}},
		{"differential-q, explore 1", learn.Options{Method: learn.DifferentialQ, Explore: 1}},
	}
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			row := fmt.Sprintf("| %s |", task.name)
			for i, learner := range learners {
				steps := make([]int64, seeds)
				par.Threads(0).Each(seeds, func(k int) {
					opt := learner.opt
					opt.Steps, opt.Seed = 1_000_000, uint64(k+1)
					steps[k] = stepsToOnePercent(t, task.model(opt.Seed), task.noise, opt)
				})
				slices.Sort(steps)
				row += fmt.Sprintf(" %s %s |", learner.name, describeMedian(steps))
				if i < len(task.most) && steps[seeds/2] > task.most[i] {
					t.Errorf("%s: the median is above the target of %d steps", learner.name, task.most[i])
				}
			}
			t.Log(row)
		})
	}
}

// describeMedian adds the share of runs that succeeded, if not all did.
func describeMedian(sorted []int64) string {
	text := "fails"
	if median := sorted[len(sorted)/2]; median != never {
		text = fmt.Sprint(median)
	}
	if succeeded := slices.Index(sorted, never); succeeded >= 0 {
		text += fmt.Sprintf(" (%d%%)", 100*succeeded/len(sorted))
	}
	return text
}
