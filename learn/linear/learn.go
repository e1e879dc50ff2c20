// Package linear learns a policy from one trajectory with action values that are
// linear in features, so that the states need not be enumerated or even finite.
// It guarantees nothing by itself: measure the policy with [Policy.Tabulate] and
// a model, or with [Policy.Actor] and [sim.EstimateGain].
package linear

// Algorithm 3 of Murthy, Moharrami and Srikant: improve the policy μ, run it for
// a round, estimate its action values. With state features ψ and action features φ,
//
//	Q(s,a) = ψ(s)·w + (φ(s,a) − Σ_b μ(b|s)·φ(s,b))·v
//
// The second term has mean zero in every state, so what ψ cannot fit of the bias
// is not mistaken for a difference between actions. An update sees only φ·v. The
// mirror update is the softmax of φ·Σ β_k·v_k, which with LSTD is Politex.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// The defaults. The β of softmax and mirror is per spread of the action values.
const (
	softmaxBeta, mirrorBeta, greedyBeta = 2, 0.1, 3

	lstdLambda, tdLambda = 0, 0.7
	tdStepSize           = 0.1
)

// A Critic is a way to estimate action values.
type Critic int

const (
	// LSTD solves for the fixed point of TD(λ) after each round. It reuses all
	// steps so far, except under the mirror update, whose sum is its memory.
	LSTD Critic = iota
	// TD approaches it step by step, in time proportional to the active features.
	TD
)

// String returns "lstd" or "td".
func (c Critic) String() string {
	if c == TD {
		return "td"
	}
	return "lstd"
}

// ErrDiverged is wrapped by the error for values that grew beyond all reason.
var ErrDiverged = errors.New("the value estimates diverged")

// Options adjusts [Learn]. Only Steps is required.
type Options struct {
	Features Features
	Critic   Critic
	Update   iterate.Update
	// Steps is the length of the trajectory.
	Steps int64
	Seed  uint64
	// Beta is the update's β, for softmax and mirror per unit of reward. Zero
	// chooses it in each round from the spread of the action values.
	Beta float64
	// Lambda, if not nil, is the trace's λ, at least 0 and below 1. The default is
	// 0 for LSTD and 0.7 for TD.
	Lambda *float64
	// RoundSteps is the length τ of every round. Zero lets the rounds grow.
	RoundSteps int64
	// StepSize is the first step of TD. Zero means 0.1.
	StepSize float64
	// Round, if not nil, is called after each round. An error ends the run.
	Round func(Round) error
}

// Validate tells whether the options make sense for some environment.
func (o Options) Validate() error {
	switch {
	case o.Steps < 1:
		return fmt.Errorf("the number of steps is %d; it must be positive", o.Steps)
	case o.RoundSteps < 0:
		return fmt.Errorf("the length of a round is %d; it must be positive, or 0 for growing rounds", o.RoundSteps)
	case o.Critic != LSTD && o.Critic != TD:
		return fmt.Errorf("unknown critic %d; use LSTD or TD", o.Critic)
	case !finite(o.Beta) || o.Beta < 0:
		return fmt.Errorf("beta is %v; it must be positive and finite, or 0 for the default", o.Beta)
	case o.Update == iterate.Greedy && o.Beta != 0 && o.Beta < 1:
		return fmt.Errorf("beta is %v; the greedy update needs at least 1", o.Beta)
	case o.Lambda != nil && !(*o.Lambda >= 0 && *o.Lambda < 1):
		return fmt.Errorf("lambda is %v; it must be at least 0 and below 1", *o.Lambda)
	case !finite(o.StepSize) || o.StepSize < 0:
		return fmt.Errorf("the step size is %v; it must be positive and finite, or 0 for the default", o.StepSize)
	}
	_, err := iterate.ParseUpdate(o.Update.String())
	return err
}

func (o Options) traceDecay() float64 {
	switch {
	case o.Lambda != nil:
		return *o.Lambda
	case o.Critic == TD:
		return tdLambda
	}
	return lstdLambda
}

// A Result is how far a run has come.
type Result struct {
	// Policy is the policy recommended, without exploration.
	Policy *Policy
	// Rounds counts the complete rounds, and Steps all steps.
	Rounds int
	Steps  int64
	// Earned is the sum of all rewards, in the environment's sign.
	Earned float64
	// Features counts the features of states and of actions.
	Features int
}

// A Round is one finished iteration of Algorithm 3. It stays valid.
type Round struct {
	Result
	// Beta is the β that made the round's policy.
	Beta float64

	ran   behaviour
	theta []float64
	// steps and reward, in the maximised sign, are this round's alone.
	steps  int64
	reward float64
}

// Observation returns the round as an [iterate.Audit] of the model wants it.
func (r Round) Observation(ctx context.Context, m *mdp.Model) (iterate.Observation, error) {
	probability, q, err := r.Tabulate(ctx, m)
	return iterate.Observation{Policy: probability, Q: q, Steps: r.steps, Earned: r.reward}, err
}

// Tabulate returns, for each choice of a model, its probability under the policy
// that ran in this round and its estimated value. Costs count as negative rewards.
func (r Round) Tabulate(ctx context.Context, m *mdp.Model) (probability, q []float64, err error) {
	err = r.Policy.features.eachState(ctx, m, func(_ int, s *situation) error {
		if err := cmp.Or(s.describeState(), r.ran.weigh(s)); err != nil {
			return err
		}
		level, scores := s.state.dot(r.theta), s.scores(r.theta[s.ofState.size:])
		for a, p := range s.probability {
			level -= p * scores[a]
		}
		for _, score := range scores {
			q = append(q, level+score)
		}
		probability = append(probability, s.probability...)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return probability, q, nil
}

// A behaviour is a policy that explores: a rule applied to the actions' scores.
type behaviour struct {
	rule    iterate.Update // greedy or softmax
	beta    float64
	weights []float64
}

// weigh sets s.probability.
func (b behaviour) weigh(s *situation) error {
	if len(s.kind) == 1 {
		s.probability[0] = 1
		return nil
	}
	b.rule.Apply(s.probability, nil, s.scores(b.weights), b.beta)
	if math.IsNaN(s.probability[0]) {
		return fmt.Errorf("%w: the actions' scores overflow at the variables %v; use a smaller beta", ErrDiverged, s.x)
	}
	return nil
}

// values is a critic's estimate, and the β with which to improve on it.
type values struct {
	theta []float64
	beta  float64
}

type learner struct {
	Options
	*trajectory
	features *featureMap
	critic   critic
	last     Result  // of the last complete round
	beta     float64 // that made the current policy
}

// Learn resets env and runs it for opt.Steps steps. If ctx ends, or the
// environment or opt.Round fails, it returns the result so far with the error.
// After [ErrDiverged], or if the run cannot begin, the result has no policy.
func Learn(ctx context.Context, env sim.Env, opt Options) (Result, error) {
	l, err := newLearner(env, opt)
	if err != nil {
		return Result{}, err
	}
	loop := iterate.Loop[values, behaviour]{Improve: l.improve, Evaluate: l.evaluate, Done: l.done}
	policy, value, err := loop.Run(ctx, math.MaxInt,
		values{make([]float64, l.features.size()), l.chooseBeta(0)}, behaviour{weights: make([]float64, l.features.actionSize)})
	result := l.result(policy, value)
	if errors.Is(err, ErrDiverged) {
		result.Policy = nil
	}
	return result, err
}

func newLearner(env sim.Env, opt Options) (l *learner, err error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	l = &learner{Options: opt}
	info := env.Info()
	if l.features, err = opt.Features.apply(info.Variables, info.Actions); err != nil {
		return nil, err
	}
	if size := l.features.size(); opt.Critic == LSTD && size > MaxLSTDFeatures {
		return nil, fmt.Errorf("there are %d features, and LSTD takes at most %d; use fewer, or the critic td", size, MaxLSTDFeatures)
	}
	lambda := opt.traceDecay()
	if l.trajectory, err = newTrajectory(env, l.features, lambda, opt.Seed); err != nil {
		return nil, err
	}
	if opt.Critic == TD {
		l.critic = newTD(l.meanSquare, cmp.Or(opt.StepSize, tdStepSize))
	} else {
		l.critic = newLSTD(l.meanSquare, l.features.ofState.size, lambda, opt.Update != iterate.Mirror)
	}
	return l, nil
}

func (l *learner) improve(_ context.Context, _ int, value values, previous behaviour) (behaviour, error) {
	l.beta = value.beta
	return l.successor(previous, value), nil
}

func (l *learner) successor(previous behaviour, value values) behaviour {
	v := value.theta[l.features.ofState.size:]
	if l.Update != iterate.Mirror {
		return behaviour{l.Update, value.beta, v}
	}
	sum := slices.Clone(previous.weights)
	addMultiple(sum, v, value.beta)
	return behaviour{iterate.Softmax, 1, sum}
}

func (l *learner) evaluate(ctx context.Context, _ int, policy behaviour, _ values) (values, error) {
	if err := l.run(ctx, policy, l.roundLength(), l.critic); err != nil {
		return values{}, err
	}
	theta, err := l.critic.estimate(ctx)
	if err != nil {
		return values{}, err
	}
	if err := l.checkGrowth(theta); err != nil {
		return values{}, err
	}
	spread, err := l.spread(theta[l.features.ofState.size:])
	if err != nil {
		return values{}, err
	}
	value := values{theta, l.chooseBeta(spread)}
	if slices.ContainsFunc(l.successor(policy, value).weights, func(w float64) bool { return !finite(w) }) {
		return values{}, fmt.Errorf("%w: the policy's weights overflow; use a smaller beta", ErrDiverged)
	}
	return value, nil
}

// roundLength is by default a twentieth of the steps so far, once that is enough.
func (l *learner) roundLength() int64 {
	const growth, shortest, usual = 20, 50, 1000
	length := cmp.Or(l.RoundSteps, max(shortest, min(usual, l.Steps/growth), l.steps/growth))
	// A short last round would end the run on its noisiest estimate.
	if left := l.Steps - l.steps; left-length < length/2 {
		return left
	}
	return length
}

// checkGrowth refuses a term of the values that dwarfs all the reward so far.
func (l *learner) checkGrowth(theta []float64) error {
	const margin = 1e4
	limit := margin * l.largestReward * float64(l.steps)
	for i, weight := range theta {
		if term := math.Abs(weight) * math.Sqrt(l.meanSquare[i]); !finite(term) || term > limit {
			return fmt.Errorf("%w within %d steps, reaching %.3g where no reward exceeds %.3g; use fewer features or, with td, a smaller step size",
				ErrDiverged, l.steps, term, l.largestReward)
		}
	}
	return nil
}

func (l *learner) chooseBeta(spread float64) float64 {
	const rounding = 1e-12
	switch {
	case l.Beta != 0:
		return l.Beta
	case l.Update == iterate.Greedy:
		return greedyBeta
	case spread <= rounding*l.largestReward:
		spread = cmp.Or(l.largestReward, 1)
	}
	if l.Update == iterate.Mirror {
		return mirrorBeta / spread
	}
	return softmaxBeta / spread
}

func (l *learner) done(k int, policy behaviour, value values) (bool, error) {
	before := l.last
	l.last = l.result(policy, value)
	if l.last.Rounds = k; l.Round != nil {
		if err := l.Round(Round{l.last, l.beta, policy, value.theta, l.steps - before.Steps, l.sign * (l.earned - before.Earned)}); err != nil {
			return true, err
		}
	}
	return l.steps == l.Steps, nil
}

func (l *learner) result(policy behaviour, value values) Result {
	return Result{
		Policy: &Policy{l.features, l.successor(policy, value).weights},
		Rounds: l.last.Rounds, Steps: l.steps, Earned: l.earned, Features: l.features.size(),
	}
}
