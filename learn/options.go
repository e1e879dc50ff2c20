package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// A Method is a way to learn.
type Method int

const (
	// PolicyIteration is the Algorithm 3 of Murthy, Moharrami and Srikant, with
	// Options.Update and Options.Critic.
	PolicyIteration Method = iota
	// Scheduled is Algorithm 3 on that paper's schedule for regret: mirror descent
	// over TD, with rounds of τ = Steps^(2/3) and β = √τ. It has no guarantee.
	Scheduled
	// Politex takes the softmax of the sum of all past action values, each fitted
	// by least squares to the √Steps steps of its own round.
	Politex
	// DifferentialQ is the Differential Q-learning of Wan, Naik and Sutton.
	DifferentialQ
)

// A Critic estimates the action values of the policy being followed.
type Critic int

const (
	// Counts evaluates the policy exactly in a model made of all steps so far,
	// with a bonus for what has seldom been tried.
	Counts Critic = iota
	// TD is average-reward TD(λ). It keeps no model, and needs more steps.
	TD
	// LSTD is least-squares TD over all steps so far, which for a table is
	// Counts without the bonus.
	LSTD
)

var (
	methodNames = []string{PolicyIteration: "iteration", Scheduled: "scheduled", Politex: "politex", DifferentialQ: "differential-q"}
	criticNames = []string{Counts: "counts", TD: "td", LSTD: "lstd"}
)

// String returns the name that [ParseMethod] reads.
func (m Method) String() string { return nameOf(m, methodNames) }

// String returns the name that [ParseCritic] reads.
func (c Critic) String() string { return nameOf(c, criticNames) }

// ParseMethod reads "iteration", "scheduled", "politex" or "differential-q".
func ParseMethod(name string) (Method, error) { return parse[Method]("method", name, methodNames) }

// ParseCritic reads "counts", "td" or "lstd".
func ParseCritic(name string) (Critic, error) { return parse[Critic]("critic", name, criticNames) }

func nameOf[T ~int](value T, names []string) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("%T(%d)", value, int(value))
	}
	return names[value]
}

func parse[T ~int](what, name string, names []string) (T, error) {
	if i := slices.Index(names, name); i >= 0 {
		return T(i), nil
	}
	last := len(names) - 1
	return 0, fmt.Errorf("unknown %s %q; use %s or %s", what, name, strings.Join(names[:last], ", "), names[last])
}

// MaxLambda is the largest λ, whose trace is about 700 steps long.
const MaxLambda = 0.99

// Options adjusts [Run]. Only Steps is required. A method ignores the settings
// that it does not use.
type Options struct {
	// Steps is the length of the trajectory.
	Steps int64
	// Seed fixes the trajectory and the result.
	Seed   uint64
	Method Method
	// Update and Critic are the two halves of [PolicyIteration].
	Update iterate.Update
	Critic Critic
	// RewardRange, if not zero, replaces the one that the environment declares.
	RewardRange mdp.Interval

	// Beta is the update's β, for rewards scaled to a range of 1. Zero means the
	// default of the update and the critic.
	Beta float64
	// Tau is the length of a round. Zero means three steps for each pair met with
	// [TD], and otherwise a twentieth of the steps so far; at least 20.
	Tau int64
	// Lambda is the λ of [TD]; nil means 0.5.
	Lambda *float64
	// Bonus is the size of the bonus of [Counts]; zero means 0.3.
	Bonus float64
	// Explore is the share of random actions in [DifferentialQ]; zero means 0.5.
	Explore float64

	// Threads limits the threads that solve; zero means all cores. It does not
	// change the result, and nor do the callbacks.
	Threads int
	// OnCheck is called after each number of steps in Checks, which must rise.
	Checks  []int64
	OnCheck func(View) error
	// OnRound is called after each round's evaluation. DifferentialQ has no rounds.
	OnRound func(View) error
}

// Validate tells whether the options make sense for some environment.
func (opt Options) Validate() error {
	usable := func(x float64) bool { return x >= 0 && x <= 1e100 }
	switch {
	case opt.Steps < 1:
		return fmt.Errorf("the number of steps is %d; it must be at least 1", opt.Steps)
	case opt.Method < PolicyIteration || opt.Method > DifferentialQ:
		return fmt.Errorf("unknown method %v", opt.Method)
	case opt.Critic < Counts || opt.Critic > LSTD:
		return fmt.Errorf("unknown critic %v", opt.Critic)
	case opt.Update < iterate.Softmax || opt.Update > iterate.Mirror:
		return fmt.Errorf("unknown update %v", opt.Update)
	case !usable(opt.Beta):
		return fmt.Errorf("beta is %v; it must be positive, and at most 1e100", opt.Beta)
	case opt.Method == PolicyIteration && opt.Update == iterate.Greedy && opt.Beta != 0 && opt.Beta < 1:
		return fmt.Errorf("beta is %v; the greedy update explores with probability 1/beta, so it must be at least 1", opt.Beta)
	case opt.Tau < 0:
		return fmt.Errorf("tau is %d; a round must have at least one step", opt.Tau)
	case opt.Lambda != nil && !(*opt.Lambda >= 0 && *opt.Lambda <= MaxLambda):
		return fmt.Errorf("lambda is %v; it must be from 0 to %v", *opt.Lambda, MaxLambda)
	case !usable(opt.Bonus):
		return fmt.Errorf("the bonus is %v; it must be positive, and at most 1e100", opt.Bonus)
	case !(opt.Explore >= 0 && opt.Explore <= 1):
		return fmt.Errorf("the share of exploration is %v; it must be above 0 and at most 1", opt.Explore)
	case !slices.IsSorted(opt.Checks) || len(opt.Checks) > 0 && opt.Checks[0] < 0:
		return errors.New("the checks must be numbers of steps in rising order")
	}
	return nil
}

// defaultBeta is by critic and update. Without a bonus only the policy's own
// randomness explores, so a large β would lock a poor policy in.
var defaultBeta = [...][3]float64{
	Counts: {iterate.Softmax: 100, iterate.Greedy: 10, iterate.Mirror: 5},
	TD:     {iterate.Softmax: 5, iterate.Greedy: 3, iterate.Mirror: 0.5},
	LSTD:   {iterate.Softmax: 5, iterate.Greedy: 3, iterate.Mirror: 0.5},
}

// WithDefaults returns the options as [Run] uses them in an environment: checked,
// with the defaults filled in and the unused settings cleared.
func (opt Options) WithDefaults(info sim.Info) (Options, error) {
	if err := opt.Validate(); err != nil {
		return opt, err
	}
	opt.RewardRange = cmp.Or(opt.RewardRange, info.RewardRange)
	if width := opt.RewardRange.Width(); opt.RewardRange == (mdp.Interval{}) {
		return opt, errors.New("the range of the rewards is not declared; give the least and the greatest reward of a step")
	} else if !(width == 0 || width >= 1e-300 && width <= math.MaxFloat64) {
		return opt, fmt.Errorf("the range of the rewards is %v; it must run upward, with a finite width of at least 1e-300", opt.RewardRange)
	}
	switch opt.Method {
	case DifferentialQ:
		opt.Explore = cmp.Or(opt.Explore, 0.5)
		opt.Update, opt.Critic, opt.Beta, opt.Tau, opt.Lambda, opt.Bonus = 0, 0, 0, 0, nil, 0
		return opt, nil
	case Scheduled:
		opt.Update, opt.Critic = iterate.Mirror, TD
		tau, _ := iterate.Schedule(opt.Steps, 0, 0) // its constants are not known beforehand
		opt.Tau = cmp.Or(opt.Tau, tau)
		opt.Beta = cmp.Or(opt.Beta, math.Sqrt(float64(opt.Tau)))
	case Politex:
		opt.Update, opt.Critic = iterate.Mirror, LSTD
		opt.Tau = cmp.Or(opt.Tau, int64(math.Round(math.Sqrt(float64(opt.Steps)))))
	}
	opt.Beta = cmp.Or(opt.Beta, defaultBeta[opt.Critic][opt.Update])
	opt.Lambda, opt.Bonus, opt.Explore = cmp.Or(opt.Lambda, new(0.5)), cmp.Or(opt.Bonus, 0.3), 0
	if opt.Critic != TD {
		opt.Lambda = nil
	}
	if opt.Critic != Counts {
		opt.Bonus = 0
	}
	return opt, nil
}
