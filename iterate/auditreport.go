package iterate

// The bounds of Algorithm 3 on the gap of round k = T+1, with γ = γ_Q:
//
//	Lemma 4.1        x_k ≤ (1−γ)x_{k−1} + ε_k + 2δ_k
//	Proposition 4.2  (1−γ)^T c0 + Σ_{j=1..T} (1−γ)^{T−j}(ε_j + 2δ_j) + ε_{T+1}
//	Corollaries      (1−γ)^T c0 + ((1+γ)ε̄ + 2·max δ_j)/γ
//
// With measured terms they hold on every run, not only on average.

import (
	"math"
	"slices"
)

// A Report is an [Audit]'s account of a run. NaN marks what could not be measured.
type Report struct {
	Update Update
	Beta   float64
	// Optimum is J* from the start, in the reward's own sign. No gap can exceed
	// RewardRange, the span of the choices' mean rewards.
	Optimum, RewardRange float64
	Minimized            bool
	Rounds               []Round
	// Last is the last of Rounds, if there is one.
	Last Round

	// GammaQ and Rho are the least of any round, and Eps, Shortfall and Delta the greatest.
	GammaQ, Rho, Eps, Shortfall, Delta float64
	// C0 is x_0, and Eta the largest |Q_k| once centred.
	C0, Eta float64
	// LogOmega is ln ω, for the best action of each Q_k from k = 0.
	// LogOmegaPrinted is the paper's, for the optimal action from k = 1.
	LogOmega, LogOmegaPrinted float64
	// EpsBar is the improvement error that the update allows; EpsBarPrinted is the paper's.
	EpsBar, EpsBarPrinted float64
	// FollowsUpdate is false if some policy fell further short than EpsBar, so that
	// it did not come from the stated update. The corollaries are then NaN.
	FollowsUpdate bool

	// Delta0 is the largest distance from a policy's Q to its TD fixed point, over
	// CriticRounds of the rounds. It is zero without features.
	Delta0       float64
	CriticRounds int
	// CEstimate is the mean of √τ times the distance from Q_k to that fixed point.
	// It is an estimate from one run, and proves nothing.
	CEstimate float64
	// Expected is the last round's corollary with δ_0 + CEstimate/√τ for the mean
	// τ, the form in which the paper bounds the mean gap. It is an estimate too.
	Expected Bound
	// C5 is (1+γ_Q)·ln(1/ω) + 2·CEstimate, for [Schedule]; only mirror descent has it.
	C5 float64

	// RegretBound (equation 15, corrected) and RegretRecursion bound the
	// pseudo-regret: they sum each round's Corollary and Recursion over its steps.
	RegretBound, RegretRecursion Bound
}

// Report returns the rounds so far, with all their bounds.
func (a *Audit) Report() *Report {
	k, t := a.known, &a.rule
	r := &Report{
		Update: a.options.Update, Beta: a.options.Beta, Rounds: slices.Clone(a.rounds),
		Optimum: k.userSign(k.optimum), RewardRange: k.rewardRange, Minimized: k.minimized,
		GammaQ: 1, Rho: 1, C0: a.c0, Eta: t.eta, LogOmega: t.logOmega, LogOmegaPrinted: t.logOmegaPrinted,
		CriticRounds: a.critic.rounds, C5: math.NaN(),
	}
	for _, round := range r.Rounds {
		r.GammaQ, r.Rho = min(r.GammaQ, round.GammaQ), min(r.Rho, round.Rho)
		r.Eps, r.Shortfall, r.Delta = max(r.Eps, round.Eps), max(r.Shortfall, round.Shortfall), max(r.Delta, round.Delta)
	}
	r.EpsBar, r.EpsBarPrinted = t.allowed(r.Update, r.Beta)
	r.FollowsUpdate = r.Shortfall <= r.EpsBar*(1+1e-9)+1e-12*r.Eta
	r.Delta0, r.CEstimate = a.critic.constants()
	if r.Update == Mirror {
		r.C5 = 2*r.CEstimate - (1+r.GammaQ)*r.LogOmega
	}
	r.boundRounds()
	meanSteps := float64(r.Last.Steps) / float64(r.Last.K)
	r.Expected = r.corollary(max(r.Last.K, 1), r.EpsBar, r.Delta0+r.CEstimate/math.Sqrt(meanSteps))
	return r
}

func (r *Report) boundRounds() {
	x, unrolled := r.C0, r.C0
	var regret, recursion float64
	for i := range r.Rounds {
		round := &r.Rounds[i]
		errors := round.Eps + 2*round.Delta
		round.Lemma = newBound((1-r.GammaQ)*x+errors, r.RewardRange)
		round.Proposition = newBound(unrolled+round.Eps, r.RewardRange)
		round.Corollary = r.corollary(round.K, r.EpsBar, r.Delta)
		round.Printed = r.corollary(round.K, r.EpsBarPrinted, r.Delta)
		x, unrolled = round.X, (1-r.GammaQ)*unrolled+errors
		if steps := float64(round.Steps - r.Last.Steps); steps > 0 {
			regret, recursion = regret+steps*round.Corollary.Value, recursion+steps*round.Recursion.Value
		}
		r.Last = *round
	}
	trivial := float64(r.Last.Steps) * r.RewardRange
	r.RegretBound, r.RegretRecursion = newBound(regret, trivial), newBound(recursion, trivial)
}

func (r *Report) corollary(k int, eps, delta float64) Bound {
	if !r.FollowsUpdate {
		return newBound(math.NaN(), r.RewardRange)
	}
	return newBound(decay(r.GammaQ, k-1)*r.C0+limitBound(r.GammaQ, eps, delta), r.RewardRange)
}
