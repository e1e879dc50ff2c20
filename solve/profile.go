package solve

// The bias and long-run frequencies of a chain. Giving one state of each closed
// class a leak makes the chain's matrix A invertible. Then A⁻ᵀ counts the time
// spent in each state on the way to a leak, which from the leaking state itself
// is proportional to the stationary law, and A⁻¹ sums rewards along that way. The
// leaks go to often-visited states, so that those ways are short.

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/internal/search"
	"github.com/longrun-mdp/longrun/mdp"
)

type profiler struct {
	ctx     context.Context
	matrix  *linalg.Matrix
	system  *linalg.System
	classes graph.Partition
	ground  []int32 // the leaking state of each class
	failed  bool
}

// Profile returns the Bias and Frequency of an [Evaluation] without the work of the rest.
func Profile(ctx context.Context, m *mdp.Model, policy mdp.Policy, opt Options) (bias, frequency []float64, err error) {
	m, reward, err := opt.resolve(m)
	if err != nil {
		return nil, nil, err
	}
	if err := policy.Validate(m); err != nil {
		return nil, nil, err
	}
	chain, err := follow(m, newProblem(m, reward, opt), policy)
	if err != nil {
		return nil, nil, err
	}
	opt.Previous = optimize(ctx, chain, opt)
	bias, frequency = profile(ctx, chain, opt.Previous.Interval, opt)
	return bias, frequency, nil
}

// profile returns nothing rather than numbers that the certified gain contradicts. It is
// quicker if opt.Previous is the chain's own solve.
func profile(ctx context.Context, chain *check.Problem, gain mdp.Interval, opt Options) (bias, frequency []float64) {
	n := chain.States()
	a := &linalg.Matrix{Threads: par.Threads(opt.Threads)}
	fastest := search.Pack(a, chain, make([]int32, n))
	if fastest == 0 {
		fastest = 1
	}
	g := graph.Graph{Rows: &chain.Rows}
	newSystem := linalg.NewSystem
	if opt.Previous != nil && opt.Previous.lesson.Easy() {
		newSystem = linalg.NewEasySystem
	}
	p := &profiler{ctx: ctx, matrix: a, system: newSystem(ctx, a, g, opt.FactorMemory)}
	start, reward := make([]float64, n), make([]float64, n)
	for _, s := range opt.Start {
		start[s.State] += s.Probability
	}
	for s := range reward {
		reward[s] = chain.Sign * chain.RewardRate(s)
	}
	horizon := 1.0
	if chain.Discount < 1 {
		a.Shift, horizon = 1-chain.Discount, 1/(1-chain.Discount)
		p.system.Changed()
		if frequency = slices.Clone(start); p.system.Direct() || !new(balancer).balance(ctx, a, start, frequency, iterated) {
			frequency = p.solve(start, true)
		}
	} else {
		var err error
		if p.classes, err = g.ClosedClasses(ctx); err != nil {
			return nil, nil
		}
		if bias, frequency = p.withoutGround(chain, reward, opt); bias == nil {
			stationary := p.stationary(fastest)
			bias, frequency = p.bias(stationary, reward), p.frequency(stationary, start)
		}
	}
	var total, earned, size float64
	for s := range frequency {
		frequency[s] = max(frequency[s], 0)
		total += frequency[s]
	}
	for s := range frequency {
		frequency[s] /= total
		earned += horizon * frequency[s] * reward[s]
		size += horizon * (1e-6*frequency[s] + 1e-10/float64(n)) * math.Abs(reward[s])
	}
	if p.failed || !(earned >= gain.Lower-size && earned <= gain.Upper+size) {
		return nil, nil
	}
	return bias, frequency
}

// withoutGround is for one closed class and no factorisation, where the search finds a
// bias sooner than a solve with a leak. It returns nothing if it does not apply or fails.
func (p *profiler) withoutGround(chain *check.Problem, reward []float64, opt Options) (bias, stationary []float64) {
	if p.classes.Count > 1 || p.system.Direct() {
		return nil, nil
	}
	stationary = make([]float64, len(reward))
	for s, k := range p.classes.Of {
		if k != graph.None {
			stationary[s] = 1
		}
	}
	if !new(balancer).balance(p.ctx, p.matrix, nil, stationary, iterated) {
		return nil, nil
	}
	opt.Tolerance, opt.Method, opt.Progress, opt.doublesOnly = iterated*(slices.Max(reward)-slices.Min(reward)), Auto, nil, true
	exact := optimize(p.ctx, chain, opt)
	stationary = scaled(stationary, 1/p.sumByClass(stationary, nil)[0])
	// Parts that hardly communicate can look balanced when they are not.
	if exact.Bias == nil || !(math.Abs(p.sumByClass(stationary, reward)[0]-exact.Interval.Mid()) <= 100*opt.Tolerance) {
		return nil, nil
	}
	p.subtractLimit(exact.Bias, stationary)
	return exact.Bias, stationary
}

func (p *profiler) solve(b []float64, transposed bool) []float64 {
	x, ok := p.system.Solve(p.ctx, b, transposed, iterated)
	p.failed = p.failed || !ok
	return x
}

// fromGround returns the vector that is a value of its class times the leak.
func (p *profiler) fromGround(ofClass func(k int) float64) []float64 {
	b := make([]float64, p.matrix.Size())
	for k, s := range p.ground {
		b[s] = p.matrix.Leak[s] * ofClass(k)
	}
	return b
}

// stationary places the leaks, and returns the stationary law of every class.
func (p *profiler) stationary(fastest float64) []float64 {
	a := p.matrix
	time := make([]float64, a.Size())
	p.ground = make([]int32, p.classes.Count)
	for s, k := range p.classes.Of {
		if k != graph.None {
			time[s], p.ground[k] = 1, int32(s)
		}
	}
	// A long but finite run shows roughly where the chain settles.
	a.Shift = 1e-6 * fastest
	p.system.Changed()
	time, _ = p.system.Solve(p.ctx, time, true, 1e-3)
	p.system.Expect(time)
	p.moveGround(time, 1)
	// What is left of the shift only keeps a rare ground from overflowing.
	a.Shift, a.Leak = 1e-250*fastest, make([]float64, a.Size())
	for tries, moved := 0, true; moved && tries < 4; tries++ {
		clear(a.Leak)
		for _, s := range p.ground {
			a.Leak[s] = fastest
		}
		p.system.Changed()
		p.failed = false
		time = p.solve(p.fromGround(func(int) float64 { return 1 }), true)
		moved = tries < 3 && p.moveGround(time, 1000)
	}
	total := p.sumByClass(time, nil)
	for s, k := range p.classes.Of {
		if k == graph.None {
			time[s] = 0
		} else {
			time[s] /= total[k]
		}
	}
	return time
}

// moveGround takes the heaviest state of each class that has one so many times
// heavier than its ground.
func (p *profiler) moveGround(time []float64, times float64) (moved bool) {
	for s, k := range p.classes.Of {
		if k != graph.None && math.Abs(time[s]) > times*math.Abs(time[p.ground[k]]) {
			p.ground[k], moved = int32(s), true
		}
	}
	if moved && times > 1 {
		p.moveGround(time, 1)
	}
	return moved
}

// sumByClass sums weight·value, or the weights alone if value is nil.
func (p *profiler) sumByClass(weight, value []float64) []float64 {
	sums := make([]float64, p.classes.Count)
	for s, k := range p.classes.Of {
		switch {
		case k == graph.None:
		case value == nil:
			sums[k] += weight[s]
		default:
			sums[k] += weight[s] * value[s]
		}
	}
	return sums
}

// subtractLimit takes from x what its average becomes in the long run.
func (p *profiler) subtractLimit(x, stationary []float64) {
	mean := p.sumByClass(stationary, x)
	var limit []float64
	if len(mean) > 1 {
		limit = p.solve(p.fromGround(func(k int) float64 { return mean[k] }), false)
	}
	for s, k := range p.classes.Of {
		if k == graph.None && limit != nil {
			x[s] -= limit[s]
		} else {
			x[s] -= mean[max(k, 0)]
		}
	}
}

func (p *profiler) bias(stationary, reward []float64) []float64 {
	excess := append([]float64(nil), reward...)
	p.subtractLimit(excess, stationary)
	bias := p.solve(excess, false)
	p.subtractLimit(bias, stationary)
	return bias
}

// frequency weights each class by the chance of ending in it, in place.
func (p *profiler) frequency(stationary, start []float64) []float64 {
	if p.classes.Count > 1 {
		time := p.solve(start, true)
		for s, k := range p.classes.Of {
			if k != graph.None {
				stationary[s] *= time[p.ground[k]] * p.matrix.Leak[p.ground[k]]
			}
		}
	}
	return stationary
}
