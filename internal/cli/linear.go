package cli

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/learn"
	"github.com/longrun-mdp/longrun/learn/linear"
	"github.com/longrun-mdp/longrun/mdp"
)

// linearFlags is the part of the learn command that concerns linear features.
//
// Call addFlags, and if given is true: prepare, then linear.Learn with options.
// A round feeds a curve through follow, and an audit through its Observation. The
// policy is saved by its WriteFile or Write, and certified after its Tabulate.
type linearFlags struct {
	recipe   string
	stepSize float64

	// options is filled by prepare. Give each run a copy with its Seed and Round.
	options linear.Options
}

func (l *linearFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&l.recipe, "features", "", "learn linear values of the features in `RECIPE`: auto, variables, poly:2, tiles:4x8, ... (docs/features.md)")
	flags.Float64Var(&l.stepSize, "step-size", 0, "first step `A` of --critic td with --features (default 0.1)")
}

func (l *linearFlags) given() bool { return l.recipe != "" }

// prepare takes the settings that tables share, as the command line gave them,
// and the path of --out. Call it also without --features, to catch stray flags.
func (l *linearFlags) prepare(cmd *cobra.Command, shared learn.Options, out string) error {
	changed := cmd.Flags().Changed
	switch {
	case !changed("features") && changed("step-size"):
		return usagef("--step-size applies to --features")
	case !changed("features"):
		return nil
	case shared.Method == learn.DifferentialQ:
		return usagef("%v learns a table; leave out --features", shared.Method)
	case changed("critic") && shared.Critic == learn.Counts:
		return usagef("--critic counts learns a table; with --features use lstd or td")
	case changed("bonus"):
		return usagef("--bonus applies to a table, not to --features")
	case out != "" && out != standardStream && filepath.Ext(out) != "" && !strings.EqualFold(filepath.Ext(out), ".json"):
		return usagef("a linear policy is saved as JSON; give --out a name such as policy.json")
	}
	features, err := linear.ParseFeatures(l.recipe)
	if err != nil {
		return usagef("--features: %w", err)
	}
	o := &l.options
	*o = linear.Options{
		Features: features, Update: iterate.Mirror, Steps: shared.Steps, Seed: shared.Seed,
		Beta: shared.Beta, Lambda: shared.Lambda, RoundSteps: shared.Tau, StepSize: l.stepSize,
	}
	switch shared.Method {
	case learn.Scheduled:
		tau, _ := iterate.Schedule(o.Steps, 0, 0)
		o.Critic, o.RoundSteps = linear.TD, cmp.Or(o.RoundSteps, tau)
		o.Beta = cmp.Or(o.Beta, math.Sqrt(float64(o.RoundSteps)))
	case learn.Politex:
		o.RoundSteps = cmp.Or(o.RoundSteps, int64(math.Round(math.Sqrt(float64(o.Steps)))))
	default:
		if o.Update = shared.Update; shared.Critic == learn.TD {
			o.Critic = linear.TD
		}
	}
	if changed("step-size") && o.Critic != linear.TD {
		return usagef("--step-size applies to --critic td")
	}
	if err := o.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

// follow records a round in a curve. All seeds' rounds end at the same steps.
func (l *linearFlags) follow(ctx context.Context, curve *learn.Curve, r linear.Round) error {
	err := curve.Follow(ctx, r.Steps, func(m *mdp.Model) (mdp.Policy, error) {
		probability, _, err := r.Tabulate(ctx, m)
		return mdp.Policy{Probability: probability}, err
	})
	if err != nil {
		return err
	}
	return curve.Mark(ctx, r.Steps, r.Earned, func(m *mdp.Model) (mdp.Policy, error) { return r.Policy.Tabulate(ctx, m) })
}
