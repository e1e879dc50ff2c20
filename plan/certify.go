package plan

// Certified adaptive sampling.
//
// Each round bounds the optimal gain from above and one policy's gain from below
// (outlook.go), and then samples the choices that hold the two apart (allocate.go).
// With probability 1−δ every interval of the run is true, so it may stop at any time
// and for any reason, and keep the best ends that it has seen. δ is spent thus:
//
//	0.05 δ                the region of all samples (region.go)
//	0.9 δ                 the first trial (trial.go), half on each end
//	0.05 δ / (k·(k−1))    trial k = 2, 3, ...; these add up to 0.05 δ
//
// It assumes that the draws of a choice are independent and have one law, and that
// rewards stay in their range. It assumes nothing about mixing, supports or classes.

import (
	"context"
	"errors"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

const (
	// DefaultCertifyBudget is the most samples that [Certify] takes by default.
	DefaultCertifyBudget = 1_000_000_000
	// SmallestEpsilonShare is the least ε for [Certify], as a share of the reward range.
	SmallestEpsilonShare = 1e-9

	regionShare  = 0.05
	firstSamples = 8
)

// CertifyOptions adjusts [Certify]. The zero value works.
type CertifyOptions struct {
	Options
	// Policy, if not nil, is certified in place of one that the samples suggest.
	// It may be randomised.
	Policy *mdp.Policy
	// Checkpoint, if not empty, is a file that keeps the samples. If it exists, the
	// run goes on from it, and its samples count towards the budget. It must be from
	// the same simulator, Identity, Seed and Delta; the other options may change.
	Checkpoint string
	// Identity tells apart simulators that declare the same states, actions and rewards.
	Identity string
	// SameSimulator accepts a checkpoint with another Identity. The guarantee then
	// rests on the caller's word that every choice has the law that it had.
	SameSimulator bool
}

// A Certificate is the result of [Certify]. Its Interval is never nil, and all its
// intervals hold together with probability 1−δ.
type Certificate struct {
	Result
	// Earned encloses the policy's gain from every state. It is narrower than
	// Interval only for a given policy. Estimate is its midpoint.
	Earned mdp.Interval
	// Gap encloses how much worse than the optimum the policy is, from every state.
	Gap mdp.Interval
	// Epsilon and Delta are those in force, defaults included.
	Epsilon, Delta float64
	// Rounds counts the finished rounds of sampling, and Resumed the samples that came
	// from the checkpoint.
	Rounds  int
	Resumed int64
}

// Certify samples until one interval at most ε wide encloses both the optimal gain
// and that of its policy. If the budget or ctx ends first, the interval is wider and
// still true: that is a Status, not an error. If the simulator fails or the
// checkpoint cannot be written, it returns what it has proved with the error.
//
// The interval covers every start state, so it cannot close where the optimal
// gain depends on the start.
func Certify(ctx context.Context, s sim.Simulator, opt CertifyOptions) (*Certificate, error) {
	c, err := newCertifier(s, opt)
	if err != nil {
		return nil, err
	}
	file, err := c.resume()
	if err != nil {
		return nil, err
	}
	resumed := c.counts.total
	final, status, failure := c.run(ctx, file)
	failure = errors.Join(failure, file.save(c))
	certificate, err := c.certificate(final, status)
	if err != nil {
		return nil, err
	}
	certificate.Resumed = resumed
	return certificate, failure
}

// A standing is what a run knows besides its counts, for rewards scaled to [0, 1].
// Its slices are replaced, never changed, so a copy of it is a snapshot.
type standing struct {
	Rounds int `json:"rounds"`
	// Lower is proved for the policy that Chance gives by choice.
	Lower  float64   `json:"lower"`
	Upper  float64   `json:"upper"`
	Chance []float64 `json:"chance"`
	// Bias has the last h of each end.
	Bias [2][]float64 `json:"bias"`
	// Trials counts the trials begun. The last may still be open.
	Trials int    `json:"trials"`
	Trial  *trial `json:"trial"`
	// Round is the round being sampled, or nil between rounds.
	Round *round `json:"round"`

	// A given policy earns at most most, and the optimum is at least least.
	most, least float64
}

// offer takes a lower end's policy if that has the best proved gain so far.
func (s *standing) offer(lower *outlook, v *view) {
	if gain := lower.gain(v); gain >= s.Lower {
		s.Lower, s.Chance = gain, v.chance
	}
}

type certifier struct {
	CertifyOptions
	simulator sim.Simulator
	scale     scale
	// accuracy is ε on the scale.
	accuracy float64
	// given is the given policy by choice, or nil.
	given  []float64
	counts *Counts
	// before is the standing when the latest samples came in. A checkpoint holds
	// it, so that a resumed run looks at them exactly as this one does.
	before standing
}

func newCertifier(s sim.Simulator, opt CertifyOptions) (c *certifier, err error) {
	c = &certifier{CertifyOptions: opt, simulator: s, counts: NewCounts(s.Space(), s.Info())}
	if c.scale, err = newScale(s.Info()); err != nil {
		return nil, err
	}
	if c.Options, err = opt.withDefaults(c.scale.rewards); err != nil {
		return nil, err
	}
	if c.accuracy = min(c.Epsilon/c.scale.rewards.Width(), 1); c.accuracy < SmallestEpsilonShare {
		return nil, errors.New("epsilon is less than a billionth of the reward range, which rounding does not allow; raise it")
	}
	if c.Budget == 0 {
		c.Budget = DefaultCertifyBudget
	}
	if opt.Policy != nil {
		if c.given, err = chancesOf(s, *opt.Policy); err != nil {
			return nil, err
		}
	}
	space := s.Space()
	c.before = standing{Upper: 1, Chance: c.given, most: 1}
	c.before.Bias = [2][]float64{make([]float64, space.States()), make([]float64, space.States())}
	if c.given == nil {
		c.before.Chance = make([]float64, space.Choices())
		for state := range space.States() {
			c.before.Chance[space.Choice(state, 0)] = 1
		}
	}
	return c, nil
}

// chancesOf checks a policy, and returns the chance of each choice.
func chancesOf(s sim.Simulator, p mdp.Policy) ([]float64, error) {
	m, err := Outline(s)
	if err != nil {
		return nil, err
	}
	if err := p.Validate(m); err != nil {
		return nil, err
	}
	chances := make([]float64, 0, m.Choices())
	for state := range m.States() {
		for action := range m.Actions(state) {
			chances = append(chances, p.Chance(m, state, action))
		}
	}
	return chances, nil
}

func (c *certifier) run(ctx context.Context, file *checkpoint) (standing, Status, error) {
	for {
		now := c.before
		if now.Round == nil {
			var ends [2]settled
			now, ends = c.assess(ctx)
			if status, over := c.verdict(ctx, now); over {
				c.show(now)
				return now, status, nil
			}
			now.Round = c.newRound(c.allocate(ends, now.Upper-now.Lower))
		}
		switch failed, unsaved := c.sample(ctx, now, file); {
		case failed != nil && ctx.Err() != nil:
			return now, stoppedBy(ctx), nil
		case failed != nil || unsaved != nil:
			return now, Failed, errors.Join(failed, unsaved)
		}
	}
}

func (c *certifier) verdict(ctx context.Context, now standing) (status Status, over bool) {
	switch {
	case c.scale.interval(now.Lower, now.Upper).Width() <= c.Epsilon:
		return Certified, true
	case now.least-now.most > c.accuracy:
		return Refuted, true
	case ctx.Err() != nil:
		return stoppedBy(ctx), true
	}
	return BudgetSpent, c.counts.total >= c.Budget
}

func (c *certifier) show(now standing) {
	interval := c.scale.interval(now.Lower, now.Upper)
	c.report(Progress{Samples: c.counts.total, Interval: &interval})
}

// A settled is an outlook with its best view, and the visits of that view.
type settled struct {
	*outlook
	*view
	visits []float64
}

func (c *certifier) settle(ctx context.Context, o *outlook, h []float64, width float64) settled {
	v := o.settle(ctx, h, max(c.accuracy, width/4)/500)
	return settled{o, v, o.visits(ctx, v)}
}

// assess looks at the samples so far. It changes nothing in c.
func (c *certifier) assess(ctx context.Context) (now standing, ends [2]settled) {
	now = c.before
	r := newRegion(c.counts, c.scale, nil, regionShare*c.Delta, par.Threads(c.Threads))
	if now.Trial != nil && now.Trial.spent(c) {
		now.Trial = nil
	}
	policy := aboutDeterministic
	if randomised(c.given) {
		policy = aboutAnyPolicy
	}
	upper, lower := r.outlook(upperEnd, aboutOptimum), r.outlook(lowerEnd, policy)
	lower.chance = c.given
	if now.Trial != nil {
		now.Trial.inform(upper, c.Delta, now.Trials)
		now.Trial.inform(lower, c.Delta, now.Trials)
	}
	for e, o := range [...]*outlook{upperEnd: upper, lowerEnd: lower} {
		ends[e] = c.settle(ctx, o, now.Bias[e], now.Upper-now.Lower)
		now.Bias[e] = ends[e].h
	}
	now.Upper = min(now.Upper, upper.gain(ends[upperEnd].view))
	now.offer(lower, ends[lowerEnd].view)
	if now.Trial != nil && c.given == nil {
		c.reviewTrial(ctx, &now, ends)
	}
	now.most, now.least = now.Upper, now.Lower
	if c.given != nil {
		earned, best := r.outlook(upperEnd, policy), r.outlook(lowerEnd, aboutDeterministic)
		earned.chance = c.given
		now.most = min(now.most, earned.gain(earned.settle(ctx, now.Bias[upperEnd], c.accuracy/100)))
		now.least = max(now.least, best.gain(best.settle(ctx, now.Bias[lowerEnd], c.accuracy/100)))
	}
	if now.Trial == nil && ctx.Err() == nil {
		if now.Trial = c.openTrial(ctx, ends, now.Trials+1); now.Trial != nil {
			now.Trials++
		}
	}
	return now, ends
}

func (c *certifier) certificate(final standing, status Status) (*Certificate, error) {
	model, err := c.counts.Model()
	if err != nil {
		return nil, err
	}
	// The ends cross only if the samples have misled, which δ allows for.
	lower, upper := min(final.Lower, final.Upper), max(final.Lower, final.Upper)
	interval, earned := c.scale.interval(lower, upper), c.scale.interval(lower, max(lower, final.most))
	result := Result{Status: status, Estimate: earned.Mid(), Interval: &interval, Samples: c.counts.total, Model: model}
	if c.Policy != nil {
		result.Policy = *c.Policy
	} else {
		result.Policy = deterministicPolicy(c.counts.space, final.Chance)
	}
	gap := mdp.Interval{Lower: max(final.least-final.most, 0) * c.scale.rewards.Width(), Upper: interval.Width()}
	return &Certificate{Result: result, Earned: earned, Gap: gap, Epsilon: c.Epsilon, Delta: c.Delta, Rounds: final.Rounds}, nil
}
