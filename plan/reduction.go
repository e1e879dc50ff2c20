package plan

// The reduction of average reward to discounted reward (Jin and Sidford, 2021).
// With rewards in [0,1], every policy has
//
//	|gain − (1−γ)·V_γ(s)| ≤ (1−γ)·B,   B = min(1.5·t_mix, span of its bias),
//
// so a policy within ε_d of the best at discount γ loses at most (1−γ)(2B + ε_d)
// of gain. With 1−γ = ε/(4B) and ε_d = ε/(2(1−γ)), that is ε.
//
// The discounted problem is solved as by Li, Wei, Chi, Gu and Chen (2020): sample
// each of the A choices n times, add a little noise to the rewards so that no
// actions tie, and solve the empirical model. It is ε_d-optimal with probability
// 1−δ once n ≥ c·ln(A/((1−γ)·ε_d·δ))/((1−γ)³·ε_d²). The constant c is not known,
// so no n gives a guarantee that could be reported.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

const (
	// A discount nearer to 1 would leave too few digits to compare actions by.
	longestHorizon = 1e8
	// The perturbation is this share of the accuracy, and so costs next to nothing.
	// The solver's tolerance is a share of the perturbation, so that it is seen.
	perturbationShare, toleranceShare = 1e-4, 1e-2
)

// ReductionOptions adjusts [Reduction]. The zero value works.
type ReductionOptions struct {
	Options
	// Discount, if not zero, is the objective: the expected sum of rewards discounted
	// by this factor. Epsilon is then an accuracy of that sum, by default
	// [DefaultEpsilonShare] of its range.
	Discount float64
	// Mixing picks the discount that stands in for the long-run average. Without
	// it, the mixing time is taken to be the number of samples of one choice, as
	// events that are slower than that go unseen.
	Mixing Mixing
	// Theorem takes the number of samples from the theorem, with 1 for its unknown
	// constant. If that is over the budget, by default 1e9, the error is a [*BudgetError].
	Theorem bool
}

// A ReductionResult is a [Result] with the discount that it was planned for.
type ReductionResult struct {
	Result
	Discount float64
}

// Reduction samples all choices equally, and returns a deterministic policy that
// is best in the empirical model with a discount and slightly perturbed rewards.
// It proves nothing. Its default budget and its early stops are those of [Plugin].
func Reduction(ctx context.Context, s sim.Simulator, opt ReductionOptions) (*ReductionResult, error) {
	if err := opt.Mixing.check(opt.Discount); err != nil {
		return nil, err
	}
	r := reduction{ReductionOptions: opt, rewards: s.Info().RewardRange}
	var err error
	if r.Options, err = opt.withDefaults(mdp.Interval{}); err != nil {
		return nil, err
	}
	each, err := r.samplesOfEach(s)
	if err != nil {
		return nil, err
	}
	result, err := planObliviously(ctx, s, r.Options, each, r.solve)
	if result == nil {
		return nil, err
	}
	return &ReductionResult{*result, r.discountUsed}, err
}

type reduction struct {
	ReductionOptions
	rewards      mdp.Interval
	discountUsed float64
}

// unitAccuracy returns ε as a share of the range of the gain or of the value.
func unitAccuracy(epsilon, width, discount float64) float64 {
	if epsilon == 0 {
		return DefaultEpsilonShare
	}
	return min(epsilon/width*(1-discount), 1)
}

// target returns the horizon 1/(1−γ) and the accuracy (1−γ)·ε_d of the discounted
// problem, for rewards in [0,1].
func (r *reduction) target(width float64) (horizon, accuracy float64) {
	eps := unitAccuracy(r.Epsilon, width, r.Discount)
	if r.Discount > 0 {
		return 1 / (1 - r.Discount), eps
	}
	const shortestHorizon = 2 // a discount of zero would mean none to the solver
	return max(4*r.Mixing.bound(1.5, width)/eps, shortestHorizon), eps / 2
}

func (r *reduction) samplesOfEach(s sim.Simulator) (int64, error) {
	if !r.Theorem {
		return equalShare(s, r.Budget)
	}
	if _, err := newScale(s.Info()); err != nil {
		return 0, err
	}
	if r.Discount == 0 && r.Mixing == (Mixing{}) {
		return 0, ErrNoMixing
	}
	choices := float64(s.Space().Choices())
	horizon, accuracy := r.target(r.rewards.Width())
	each := math.Ceil(horizon * math.Log(choices/accuracy/r.Delta) / accuracy / accuracy)
	if err := checkAffordable(each*choices, r.Budget); err != nil {
		return 0, err
	}
	return int64(each), nil
}

func (r *reduction) solve(ctx context.Context, counts *Counts, empirical *mdp.Model) (*solve.Result, error) {
	rewards := empirical.Expected(0)
	width := r.rewards.Width()
	if width == 0 { // nothing is declared, so the rewards seen set the scale
		width = slices.Max(rewards) - slices.Min(rewards)
	}
	if width == 0 {
		width = 1
	}
	if r.Mixing == (Mixing{}) {
		r.Mixing.Time = float64(max(counts.Samples(0), 1))
	}
	horizon, accuracy := r.target(width)
	if r.discountUsed = r.Discount; r.Discount == 0 {
		horizon = min(horizon, longestHorizon)
		r.discountUsed = 1 - 1/horizon
	}

	centre, difference := typicalReward(counts)
	noise := perturbationShare * min(accuracy*width, DefaultEpsilonShare*difference)
	perturbed, err := perturb(empirical, centre, noise, r.Seed)
	if err != nil {
		return nil, err
	}
	best, err := solve.Optimize(ctx, perturbed, solve.Options{Discount: r.discountUsed, Tolerance: toleranceShare * noise * horizon, Threads: r.Threads})
	if err != nil {
		return nil, err
	}
	if best.Gain = best.Gain*(1-r.discountUsed) + centre; r.Discount > 0 {
		best.Gain *= horizon
	}
	return best, nil
}

// perturb adds to each reward uniform noise of mean zero and the given width. It
// first takes away a centre, lest a large constant use up the digits.
func perturb(m *mdp.Model, centre, width float64, seed uint64) (*mdp.Model, error) {
	random := rand.New(rand.NewPCG(seed, 0x70657274757262))
	rewards := slices.Clone(m.Expected(0))
	for choice := range rewards {
		rewards[choice] = rewards[choice] - centre + width*(random.Float64()-0.5)
	}
	d := m.Data()
	d.Rewards = []mdp.Reward{{Name: d.Rewards[0].Name, Choice: rewards}}
	return mdp.New(d)
}
