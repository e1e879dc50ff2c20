package iterate

// The measured terms of Algorithm 3. In round k the learner runs μ_k, which it made
// from Q_{k−1}, and estimates its action values by Q_k. Then
//
//	ε_k  = ‖TQ_{k−1} − T_{μ_k}Q_{k−1}‖∞
//	ε'_k = max over s of max Q_{k−1}(s,·) − Σ μ_k(a|s)Q_{k−1}(s,a), at least ε_k
//	δ_k  = half the span of Q_k − Q_{μ_k}
//	x_k  = J* − min(TQ_k − Q_k), and c0 = x_0
//
// auditreport.go turns them into bounds.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

// AuditOptions says how the audited learner works.
type AuditOptions struct {
	// Reward and Direction are as in [solve.Options].
	Reward    string
	Direction solve.Direction
	// Update and Beta are the learner's rule, as given to [Update.Apply]. Only the
	// corollaries use them; with a Beta of zero those are left out.
	Update Update
	Beta   float64
	// Q0 and Policy0 are the learner's first values and policy, by choice. They
	// default to zero and to the uniform policy.
	Q0, Policy0 []float64
	// Features, if not nil, are those of a linear critic, for δ_0.
	Features *Features
}

// An Observation is one round of a learner. Its slices are by the model's choices.
type Observation struct {
	// Policy is μ_k, which the round ran.
	Policy []float64
	// Q is the estimate Q_k from which the next policy is made, in the maximised
	// sign. Any finite number will do for a choice never met.
	Q []float64
	// Steps is the round's length and Earned its total reward, in the maximised sign.
	Steps  int64
	Earned float64
}

// A Round is what an [Audit] measures of round k. All its bounds but Lemma are on Gap.
type Round struct {
	K int
	// Steps, Regret and PseudoRegret are totals up to the end of the round.
	Steps                int64
	Regret, PseudoRegret float64
	// Gain is that of μ_k from the start, in the reward's own sign, and Gap is
	// how much worse than the optimum that is.
	Gain, Gap float64
	// Eps is ε_k, Shortfall ε'_k, Delta δ_k and X is x_k.
	Eps, Shortfall, Delta, X float64
	// GammaQ is the least π(s)μ_k(a|s), and Rho the least π(s)/π*(s).
	GammaQ, Rho float64
	// Recursion is (1−ρ_k) times the last one, plus ε'_k + 2δ_{k−1}.
	Recursion Bound
	// Certificate is max(Th − h) less the gain, for h some sweeps on from μ_k's bias.
	Certificate Bound

	// The rest use constants of the whole run, so only [Audit.Report] sets them.

	// Lemma is Lemma 4.1's bound on X, and Proposition is Proposition 4.2.
	Lemma, Proposition Bound
	// Corollary is 4.3, 4.4 or 4.5 with the corrected ε̄, and Printed with the
	// paper's. Both have the largest δ_k in place of δ_0 + C/√τ.
	Corollary, Printed Bound
}

// An Audit follows a learner (Algorithm 3) on a known model, and measures the terms
// of its bounds. A round costs one exact evaluation. It is not safe for concurrent use.
type Audit struct {
	known   *known
	options AuditOptions
	rounds  []Round
	c0      float64
	// policy and q are the latest; exact is the policy's true Q.
	policy, q, exact []float64
	rule             ruleTerms
	critic           criticTerms
}

// NewAudit solves a model in discrete time, and returns an audit with no rounds yet.
func NewAudit(ctx context.Context, m *mdp.Model, options AuditOptions) (*Audit, error) {
	switch beta := options.Beta; {
	case options.Update < Softmax || options.Update > Mirror:
		return nil, fmt.Errorf("unknown update %v", options.Update)
	case !(beta >= 0) || math.IsInf(beta, 0):
		return nil, fmt.Errorf("β is %v; it must be positive and finite", beta)
	case options.Update == Greedy && beta > 0 && beta < 1:
		return nil, fmt.Errorf("β is %v; the greedy update needs at least 1, as it explores with probability 1/β", beta)
	}
	k, err := newKnown(ctx, m, solve.Options{Reward: options.Reward, Direction: options.Direction})
	if err != nil {
		return nil, err
	}
	a := &Audit{known: k, options: options, policy: uniformPolicy(k.rows), q: make([]float64, m.Choices()), exact: make([]float64, m.Choices())}
	if options.Q0 != nil {
		if err := checkValues(options.Q0, m.Choices(), "choice"); err != nil {
			return nil, fmt.Errorf("the first values: %w", err)
		}
		copy(a.q, options.Q0)
	}
	if options.Policy0 != nil {
		if err := k.normalised(a.policy, options.Policy0); err != nil {
			return nil, fmt.Errorf("the first policy: %w", err)
		}
	}
	if a.critic.features, err = options.Features.tabulate(ctx, m); err != nil {
		return nil, err
	}
	a.c0, a.rule = a.residualGap(), newRuleTerms(a.policy)
	return a, nil
}

// Observe adds the next round and returns its measurements. It keeps none of the
// observation's slices. After an error the earlier rounds can still be reported.
func (a *Audit) Observe(ctx context.Context, o Observation) (Round, error) {
	k, last := a.known, Round{}
	if len(a.rounds) > 0 {
		last = a.rounds[len(a.rounds)-1]
	}
	r := Round{K: last.K + 1, Steps: last.Steps + o.Steps}
	gain, err := a.evaluate(ctx, o)
	if err != nil {
		return Round{}, fmt.Errorf("round %d: %w", r.K, err)
	}
	r.Gain, r.Gap, r.Rho = k.userSign(gain), max(0, k.optimum-gain), k.overlap()
	r.Regret = last.Regret + float64(o.Steps)*k.optimum - o.Earned
	r.PseudoRegret = last.PseudoRegret + float64(o.Steps)*r.Gap
	r.Eps, r.Shortfall = a.improvementErrors()
	r.Delta, r.GammaQ = distance(o.Q, a.exact), a.rarestPair()
	r.Certificate = newBound(max(0, k.ceiling()-gain), k.rewardRange)
	carried := a.c0
	if r.K > 1 {
		carried = (1-r.Rho)*last.Recursion.Value + 2*last.Delta
	}
	r.Recursion = newBound(carried+r.Shortfall, k.rewardRange)
	if err := a.measureCritic(ctx, r, o); err != nil {
		return Round{}, fmt.Errorf("round %d: %w", r.K, err)
	}
	a.rule.add(a, r)
	copy(a.q, o.Q)
	r.X = a.residualGap()
	a.rounds = append(a.rounds, r)
	return r, nil
}

// evaluate checks an observation, and finds its policy's gain and action values.
func (a *Audit) evaluate(ctx context.Context, o Observation) (gain float64, err error) {
	k := a.known
	if o.Steps < 0 || math.IsNaN(o.Earned) || math.IsInf(o.Earned, 0) {
		return 0, fmt.Errorf("%d steps earned %v; steps must not be negative, and the reward must be finite", o.Steps, o.Earned)
	}
	if err := checkValues(o.Q, len(a.q), "choice"); err != nil {
		return 0, err
	}
	if err := k.normalised(a.policy, o.Policy); err != nil {
		return 0, err
	}
	if gain, err = k.evaluate(ctx, a.policy); err != nil {
		return 0, err
	}
	for s := range k.gain {
		first, end := k.rows.ChoicesOf(s)
		for c := first; c < end; c++ {
			a.exact[c] = k.reward[c] - k.gain[s] + k.expect(c, k.bias)
		}
	}
	return gain, nil
}

// improvementErrors returns ε and ε' of the policy against q.
func (a *Audit) improvementErrors() (eps, shortfall float64) {
	k, lost := a.known, a.known.scratch
	k.greatest(lost, a.q)
	for s, top := range lost {
		first, end := k.rows.ChoicesOf(s)
		lost[s] = 0
		for c := first; c < end; c++ {
			lost[s] += a.policy[c] * (top - a.q[c])
		}
	}
	for c := range a.q {
		eps = max(eps, k.expect(c, lost))
	}
	return eps, slices.Max(lost)
}

// residualGap returns J* − min(Tq − q).
func (a *Audit) residualGap() float64 {
	k, least := a.known, math.Inf(1)
	k.greatest(k.scratch, a.q)
	for c, q := range a.q {
		least = min(least, k.reward[c]+(k.expect(c, k.scratch)-q))
	}
	return max(0, k.optimum-least)
}

func (a *Audit) rarestPair() float64 {
	k, least := a.known, 1.0
	for s := range k.rows.States() {
		first, end := k.rows.ChoicesOf(s)
		least = min(least, k.share(s)*slices.Min(a.policy[first:end]))
	}
	return least
}
