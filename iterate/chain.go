package iterate

// Exact evaluation of one policy after another on one sparsity pattern. With a
// leak at one state of each closed class, A = I − P is invertible; A⁻ᵀ applied to
// the leaks is proportional to the stationary law, and A⁻¹(r − gain) is a bias.
// The factorisation never subtracts, so a probability of 1e-100 keeps its digits.

import (
	"context"
	"errors"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/mdp"
)

const (
	// maxFactorWork is the most multiply-adds spent on factorising one policy.
	maxFactorWork = 2e10
	// faintLeak keeps a leak at a very rare state from overflowing the solution.
	faintLeak = 1e-280
	// krylovShare is the residual asked of the iterative method, and krylovNoise
	// the error allowed for in its stationary probabilities.
	krylovShare, krylovNoise = 1e-12, 1e-10
)

var errInaccurate = errors.New("a policy could not be evaluated accurately: the model is too large to factorise and mixes too slowly to iterate on; use a smaller one")

// A chain is a model under the policy last given to follow.
type chain struct {
	rows   *mdp.Rows // with weights that sum to 1
	matrix linalg.Matrix
	// Exactly one of lu and krylov is set.
	lu     *linalg.LU
	krylov *linalg.System

	unused       []bool
	whole, parts graph.Partition // closed classes with all choices, and with the policy's
	ground       []int32         // the leaking state of each class
	// stationary holds the stationary law of every closed class.
	stationary []float64
	// work counts the operations spent so far.
	work float64
}

func newChain(ctx context.Context, rows *mdp.Rows) (c *chain, err error) {
	n, g := rows.States(), graph.Graph{Rows: rows}
	c = &chain{rows: rows, unused: make([]bool, rows.Choices()), stationary: make([]float64, n)}
	c.matrix = linalg.Matrix{Start: make([]int64, n+1), Lower: make([]int32, n), Leak: make([]float64, n)}
	if c.whole, err = g.ClosedClasses(ctx); err != nil {
		return nil, err
	}
	if n <= 2000 || linalg.LooksThin(ctx, g, maxFactorWork) {
		if plan := linalg.Analyze(ctx, g, maxFactorWork, 0); plan != nil {
			c.lu = linalg.NewLU(plan)
			return c, nil
		}
	}
	c.pack(uniformPolicy(rows), 1)
	c.krylov = linalg.NewSystem(ctx, &c.matrix, g, 0)
	return c, ctx.Err()
}

func (c *chain) pack(policy []float64, discount float64) {
	a := &c.matrix
	a.Next, a.Rate = a.Next[:0], a.Rate[:0]
	for s := range a.Lower {
		first, end := c.rows.ChoicesOf(s)
		below := len(a.Next)
		for choice := first; choice < end; choice++ {
			if c.unused[choice] = policy[choice] == 0; c.unused[choice] {
				continue
			}
			next, weight := c.rows.Row(choice)
			for i, t := range next {
				if int(t) == s {
					continue
				}
				a.Next, a.Rate = append(a.Next, t), append(a.Rate, discount*policy[choice]*weight[i])
				if last := len(a.Next) - 1; int(t) < s {
					a.Next[below], a.Next[last] = a.Next[last], a.Next[below]
					a.Rate[below], a.Rate[last] = a.Rate[last], a.Rate[below]
					below++
				}
			}
		}
		a.Lower[s], a.Start[s+1] = int32(int64(below)-a.Start[s]), int64(len(a.Next))
	}
}

func (c *chain) factor(ctx context.Context) error {
	if c.lu == nil {
		c.work += 1000 * float64(c.matrix.Work())
		c.krylov.Changed()
		return nil
	}
	c.work += c.lu.Work + 20*float64(c.rows.Transitions())
	return c.lu.Factor(ctx, &c.matrix)
}

// solve replaces x by A⁻¹x or A⁻ᵀx.
func (c *chain) solve(ctx context.Context, x []float64, transposed bool) error {
	switch {
	case c.lu == nil:
		solution, ok := c.krylov.Solve(ctx, x, transposed, krylovShare)
		if copy(x, solution); !ok && ctx.Err() == nil {
			return errInaccurate
		}
	case transposed:
		c.lu.SolveTransposed(x, x)
	default:
		c.lu.Solve(x, x)
	}
	return ctx.Err()
}

// discount makes solve apply (I − discount·P)⁻¹ for a policy.
func (c *chain) discount(ctx context.Context, policy []float64, discount float64) error {
	c.pack(policy, discount)
	clear(c.matrix.Leak)
	c.matrix.Shift = 1 - discount
	return c.factor(ctx)
}

// follow finds a policy's closed classes and their stationary laws.
func (c *chain) follow(ctx context.Context, policy []float64) (err error) {
	c.pack(policy, 1)
	if c.parts = c.whole; slices.Contains(c.unused, true) {
		if c.parts, err = (graph.Graph{Rows: c.rows, Dropped: c.unused}).ClosedClasses(ctx); err != nil {
			return err
		}
	}
	// The last policy's law suggests where this one settles.
	c.ground = graph.Filled(c.parts.Count, graph.None)
	if c.lu == nil {
		if err := c.settle(ctx, policy); err != nil {
			return err
		}
	}
	c.groundAtHeaviest()
	for tries := 0; ; tries++ {
		clear(c.matrix.Leak)
		for _, s := range c.ground {
			c.matrix.Leak[s] = 1
		}
		c.matrix.Shift = faintLeak
		if err := c.factor(ctx); err != nil {
			return err
		}
		copy(c.stationary, c.matrix.Leak)
		if err := c.solve(ctx, c.stationary, true); err != nil {
			return err
		}
		// A bias is accurate only if the way to the leak is short.
		if tries == 4 || !c.hasRareGround() {
			break
		}
		c.groundAtHeaviest()
	}
	total := make([]float64, c.parts.Count)
	for s, k := range c.parts.Of {
		if k == graph.None || c.stationary[s] < 0 {
			c.stationary[s] = 0
		} else {
			total[k] += c.stationary[s]
		}
	}
	for s, k := range c.parts.Of {
		c.stationary[s] /= total[max(k, 0)]
	}
	return nil
}

// settle guesses the stationary law from a long run, since an iterative method
// cannot recover from a leak at a rare state.
func (c *chain) settle(ctx context.Context, policy []float64) error {
	if err := c.discount(ctx, policy, 1-1e-5); err != nil {
		return err
	}
	for s := range c.stationary {
		c.stationary[s] = 1
	}
	c.stationary, _ = c.krylov.Solve(ctx, c.stationary, true, 1e-3)
	c.pack(policy, 1)
	return ctx.Err()
}

func (c *chain) groundAtHeaviest() {
	for s, k := range c.parts.Of {
		if k != graph.None && (c.ground[k] == graph.None || c.stationary[s] > c.stationary[c.ground[k]]) {
			c.ground[k] = int32(s)
		}
	}
}

func (c *chain) hasRareGround() bool {
	for s, k := range c.parts.Of {
		if k != graph.None && c.stationary[s] > 100*c.stationary[c.ground[k]] {
			return true
		}
	}
	return false
}

// irreducible reports whether every state is in the one closed class.
func (c *chain) irreducible() bool {
	return c.parts.Count == 1 && !slices.Contains(c.parts.Of, graph.None)
}

// share is at most the long-run share of time in a state, from any start.
func (c *chain) share(s int) float64 {
	switch {
	case c.parts.Count > 1:
		return 0
	case c.lu == nil:
		return max(0, c.stationary[s]-krylovNoise)
	}
	return c.stationary[s]
}

// limit sets out to what the mean of x becomes in the long run, from each state.
func (c *chain) limit(ctx context.Context, out, x []float64) error {
	mean := make([]float64, c.parts.Count)
	for s, k := range c.parts.Of {
		mean[max(k, 0)] += c.stationary[s] * x[s]
	}
	if len(mean) == 1 {
		for s := range out {
			out[s] = mean[0]
		}
		return nil
	}
	clear(out)
	for k, s := range c.ground {
		out[s] = mean[k]
	}
	return c.solve(ctx, out, false)
}

// values sets the gain and a bias of each state, for a reward by state. With one
// closed class the bias is zero at an often-visited state. With several it has mean
// zero in each, as otherwise its span would depend on which states those are.
func (c *chain) values(ctx context.Context, gain, bias, reward []float64) error {
	if err := c.limit(ctx, gain, reward); err != nil {
		return err
	}
	for s := range bias {
		bias[s] = reward[s] - gain[s]
	}
	if err := c.solve(ctx, bias, false); err != nil || c.parts.Count == 1 {
		return err
	}
	level := make([]float64, len(bias))
	err := c.limit(ctx, level, bias)
	for s := range bias {
		bias[s] -= level[s]
	}
	return err
}
