package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/longrun-mdp/longrun/internal/atomicfile"
	"github.com/longrun-mdp/longrun/internal/sheet"
	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/mdp"
)

type boundsRun struct {
	problem
	eps, delta, decay, mix, restart float64
	iterations                      int
	adversarial                     bool
}

func boundsCommand(a *app) *cobra.Command {
	b := &boundsRun{problem: problem{app: a, method: "auto"}}
	cmd := &cobra.Command{
		Use:     "bounds MODEL --eps E --delta D",
		Short:   "Run policy iteration with errors, beside its bounds",
		Example: "  longrun bounds builtin:access --eps 0.05 --delta 0.05 --adversarial",
		Args:    operands("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !(min(b.eps, b.delta) >= 0 && max(b.eps, b.delta) <= 1e100 && b.decay >= 0 && b.decay <= 1):
				return usagef("--eps and --delta must be from 0 to 1e100, and --decay from 0 to 1")
			case !(min(b.mix, b.restart) >= 0 && max(b.mix, b.restart) < 1):
				return usagef("--mix and --restart must be at least 0 and below 1")
			case b.iterations < 1 || b.iterations > 1e6:
				return usagef("--iterations is %d; it must be from 1 to 1000000", b.iterations)
			case b.out != "" && !strings.HasSuffix(b.out, ".csv"):
				return usagef("--out must name a .csv file")
			}
			// The seed is that of the errors; --set gives a family's.
			cmd.Flags().Lookup("seed").Changed = false
			if err := b.prepare(cmd, args[0]); err != nil {
				return err
			}
			if err := b.load(cmd.Context()); err != nil {
				return err
			}
			return b.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&b.eps, "eps", 0, "largest error `E` of improvement, in reward units")
	flags.Float64Var(&b.delta, "delta", 0, "largest error `D` of evaluation")
	flags.Float64Var(&b.decay, "decay", 1, "multiply both errors by `F` after each iteration")
	flags.BoolVar(&b.adversarial, "adversarial", false, "aim the errors against the optimal policy")
	flags.IntVar(&b.iterations, "iterations", 10, "run `N` iterations")
	flags.Float64Var(&b.options.Discount, "discount", 0, "run Algorithm 1 with discount `A`")
	flags.Float64Var(&b.mix, "mix", 0.01, "if some policy is reducible, act at random at this `RATE`; 0 for never")
	flags.Float64Var(&b.restart, "restart", 0, "jump to a random state at this `RATE`")
	flags.StringVar(&b.options.Reward, "reward", "", "use the reward with this `NAME`")
	flags.BoolVar(&b.minimize, "minimize", false, "less is better (the default for a reward named cost)")
	flags.StringVarP(&b.out, "out", "o", "", "write every iteration to a CSV `FILE`")
	addJSONFlag(cmd, &b.json)
	b.source.addFlags(cmd)
	flags.Lookup("seed").Usage = "seed `N` of the errors"
	return cmd
}

// irreducible transforms the model as the flags say, and returns its γ.
func (b *boundsRun) irreducible(ctx context.Context) (change string, gamma float64, err error) {
	if change = "none"; b.restart > 0 {
		change = fmt.Sprint("restarts at rate ", b.restart)
		if b.model, err = mdp.Restart(b.model, b.restart); err != nil {
			return "", 0, err
		}
	}
	if gamma, err = iterate.Gamma(ctx, b.model); err != nil || gamma != 0 || b.mix == 0 || b.discounted() {
		return change, gamma, err
	}
	mixed, err := iterate.MixIrreducible(ctx, b.model, b.mix)
	if err != nil {
		return "", 0, fmt.Errorf("%w (--restart 0.01 adds restarts; --mix 0 takes the model as it is)", err)
	}
	b.model = mixed.Model
	gamma, err = iterate.Gamma(ctx, b.model)
	return fmt.Sprintf("mixed at rate %v, as some policy is reducible", b.mix), gamma, err
}

func (b *boundsRun) run(ctx context.Context) error {
	change, gamma, err := b.irreducible(ctx)
	if err != nil {
		return err
	}
	study, err := iterate.NewStudy(ctx, b.model, b.options)
	if err != nil {
		return err
	}
	steps, err := study.Noisy(ctx, b.eps, b.delta, b.decay, b.adversarial, b.source.seed)
	if err != nil {
		return err
	}
	rows, err := study.Run(ctx, steps, b.iterations, gamma)
	if err != nil {
		return err
	}
	names := []string{"iteration", "gap", "eps", "delta", "gamma_visited", "theorem", "limit", "sharper", "certificate"}
	table := make([]numbers, len(rows))
	for i, r := range rows {
		table[i] = numbers{float64(r.K), r.Gap, r.Eps, r.Delta, r.Gamma, r.Theorem.Value, r.Limit.Value, r.Sharper.Value, r.Certificate.Value}
	}
	if b.out != "" {
		err = atomicfile.Write(b.out, func(file io.Writer) error {
			w := sheet.NewWriter(file, ',')
			w.Header(names)
			for _, row := range table {
				for _, x := range row {
					w.Float(x)
				}
				w.EndRow()
			}
			return w.Flush()
		})
	}
	return errors.Join(err, b.app.print(b.json, func() any {
		return map[string]any{"transform": change, "optimum": figure(study.Optimum), "reward_range": figure(study.RewardRange), "gamma": figure(gamma), "columns": names, "iterations": table}
	}, func(out *page) {
		out.row("transform", change)
		out.row("optimal gain", numberText(study.Optimum)+aside("after any transform"))
		if math.IsNaN(gamma) {
			out.row("gamma", "too costly over all policies; the visited ones are used")
		} else {
			out.row("gamma", figureText(gamma)+aside("over all policies"))
		}
		b.describe(out, rows, study.RewardRange)
	}))
}

func (b *boundsRun) describe(out *page, rows []iterate.Iteration, rewardRange float64) {
	theorem, limit := "Thm 3.3", "Cor 3.4"
	if b.discounted() {
		theorem, limit, rewardRange = "Thm 2.1", "its limit", rewardRange/(1-b.options.Discount)
	}
	out.gap()
	out.row("k", "true gap", "eps", "delta", "gamma visited", theorem, limit, "sharper", "certificate")
	for _, r := range thinned(rows, 20) {
		out.row(strconv.Itoa(r.K), figureText(r.Gap), figureText(r.Eps), figureText(r.Delta), figureText(r.Gamma),
			boundText(r.Theorem), boundText(r.Limit), boundText(r.Sharper), boundText(r.Certificate))
	}
	out.row("A bound marked " + vacuousMark + " exceeds the range of the rewards or values, " + figureText(rewardRange) + ", and says nothing.")
	out.gap()
	out.row("discount", "Thm 2.1 per step, which grows without limit while Cor 3.4 has no discount")
	for _, alpha := range []float64{0.9, 0.99, 0.9999, 0.999999} {
		out.row(numberText(alpha), figureText(iterate.DiscountedLimit(alpha, b.eps, b.delta)*(1-alpha)))
	}
}
