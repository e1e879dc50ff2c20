package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/longrun-mdp/longrun/plan"
)

func scalingCommand(a *app) *cobra.Command {
	var opt plan.ScalingOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "scaling",
		Short: "Measure how samples grow with the accuracy and the mixing time",
		Long: `Run the planners on builtin:hard over a grid of accuracies and mixing times, fit

  samples = C * (1/eps)^a * (mixing time)^b

and give a and b, with 95% intervals, beside the exponents of the theory.`,
		Example: `  longrun scaling
  longrun scaling --method plugin --runs 20 --json
  longrun scaling --method smd --eps 0.05,0.025 --gamma 0.5,0.8`,
		Args: operands(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkCeilings(cmd, ceiling{"delta", 1}); err != nil {
				return err
			}
			if opt.Runs == 0 || opt.Threads > mostThreads {
				return usagef("--runs must be at least 2, and --threads at most %d", mostThreads)
			}
			if err := opt.Check(); err != nil {
				return usageError{err}
			}
			line := a.startProgress(cmd.Context(), "measuring")
			laws, err := abandonable(cmd.Context(), "measuring", func() ([]plan.ScalingLaw, error) { return plan.Scaling(cmd.Context(), opt) })
			line.stop()
			if err != nil {
				return err
			}
			return a.print(asJSON, func() any { return scalingJSON(laws) }, func(out *page) { describeScaling(out, laws) })
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opt.Methods, "method", nil, "measure the methods `M,...`, among certified, reduction, plugin and smd (default: all but smd)")
	flags.Float64SliceVar(&opt.Epsilons, "eps", nil, "the accuracies `E,...` (default 0.016,0.008,0.004,0.002)")
	flags.Float64SliceVar(&opt.Gammas, "gamma", nil, "the values `G,...` of gamma; the mixing time is near 1.4/(1-G) (default 0.9,0.97,0.99,0.997)")
	flags.IntVar(&opt.Runs, "runs", plan.DefaultScalingRuns, "measure `N` times at each point")
	flags.Float64Var(&opt.Delta, "delta", plan.DefaultDelta, "allow the certified method a chance `D` of failure")
	flags.Uint64Var(&opt.Seed, "seed", 1, "seed `N` of the samples")
	flags.IntVar(&opt.Threads, "threads", 0, "use at most `N` threads; the result is the same (default: all cores)")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func describeScaling(out *page, laws []plan.ScalingLaw) {
	out.row(fmt.Sprintf("Samples on builtin:hard, the median of %d runs:", len(laws[0].Points[0].Samples)))
	out.gap()
	header := []string{"gamma", "mixing time", "eps"}
	for _, law := range laws {
		header = append(header, law.Method)
	}
	out.row(header...)
	for i, p := range laws[0].Points {
		cells := []string{numberText(p.Gamma), numberText(p.MixingTime), numberText(p.Epsilon)}
		for _, law := range laws {
			samples := law.Points[i].Samples
			cells = append(cells, fmt.Sprintf("%.1e", float64(samples[len(samples)/2]+samples[(len(samples)-1)/2])/2))
		}
		out.row(cells...)
	}
	out.gap()
	out.row("Fitted exponents, with 95% intervals:")
	out.gap()
	out.row("method", "of 1/eps", "theory", "of mixing time", "theory", "the theory is the")
	text := func(e plan.Exponent) string { return fmt.Sprintf("%.2f +/- %.2f", e.Fitted, e.Interval.Width()/2) }
	for _, law := range laws {
		out.row(law.Method, text(law.Accuracy), numberText(law.Accuracy.Theory), text(law.Mixing), numberText(law.Mixing.Theory), law.Basis)
	}
}

func scalingJSON(laws []plan.ScalingLaw) any {
	exponent := func(e plan.Exponent) any {
		return map[string]any{"fitted": finiteJSON(e.Fitted), "lower": finiteJSON(e.Interval.Lower), "upper": finiteJSON(e.Interval.Upper), "theory": e.Theory}
	}
	var methods []any
	for _, law := range laws {
		var points []any
		for _, p := range law.Points {
			points = append(points, map[string]any{"eps": p.Epsilon, "gamma": p.Gamma, "mixing_time": p.MixingTime, "samples": p.Samples})
		}
		methods = append(methods, map[string]any{
			"method": law.Method, "basis": law.Basis, "eps_exponent": exponent(law.Accuracy), "mixing_exponent": exponent(law.Mixing), "points": points,
		})
	}
	return map[string]any{"methods": methods}
}
