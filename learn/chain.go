package learn

// The gain g and bias h of the chain P = C + leak·1ᵀ/n, which follows a sparse C or
// else jumps to a uniform state. If h has mean zero the jump adds nothing to P·h,
// and with A = I − C the equation is sparse:
//
//	A·h + g·1 = r,    Σh = 0
//
// A chain that mixes fast needs few Krylov steps from the last round's h, on
//
//	A·z + (1 − leak)·mean(z) = r,    z = h + g·1
//
// Any other gets two solves with A: for A·[x y] = [r 1], g = Σx/Σy and h = x − g·y.

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/linalg"
)

// accuracy is the residual allowed, in units of the range of the rewards.
const accuracy = 1e-7

type chain struct {
	matrix linalg.Matrix // A
	bias   []float64     // of the last evaluation

	krylov         linalg.BiCGSTAB
	preconditioner linalg.Incomplete
	// rest counts the evaluations to go before Krylov steps are tried again.
	rest int
}

// evaluate takes the graph of the matrix. The bias is valid until the next call.
func (c *chain) evaluate(ctx context.Context, g graph.Graph, r []float64) (bias []float64, gain float64) {
	const restAfterFailure = 8
	if c.rest == 0 {
		if z, ok := c.refine(ctx, r); ok {
			c.bias, gain = z, centre(z)
			return z, gain
		}
		c.rest = restAfterFailure
	}
	c.rest--
	system := linalg.NewSystem(ctx, &c.matrix, g, 0)
	// A solve that falls short of the accuracy is still the best estimate at hand.
	x, _ := system.Solve(ctx, r, false, accuracy)
	y, _ := system.Solve(ctx, slices.Repeat([]float64{1}, len(r)), false, accuracy)
	if meanY := mean(y); meanY > 0 {
		gain = mean(x) / meanY
	}
	for s := range x {
		x[s] -= gain * y[s]
	}
	c.bias = x
	return x, gain
}

// refine starts from the last bias, and gives up if z does not come cheaply.
func (c *chain) refine(ctx context.Context, r []float64) (z []float64, ok bool) {
	const attempts, mostProducts = 3, 80
	a := &c.matrix
	apply := func(out, z []float64) {
		a.Mul(out, z)
		level := mean(z)
		for s, leak := range a.Leak {
			out[s] += (1 - leak) * level
		}
	}
	z, residual := grown(c.bias, len(r)), make([]float64, len(r))
	c.preconditioner.Factor(a, residual)
	c.krylov.Threads = a.Threads
	for attempt := 0; ; attempt++ {
		apply(residual, z)
		largest := 0.0
		for s := range residual {
			residual[s] = r[s] - residual[s]
			largest = max(largest, math.Abs(residual[s]))
		}
		if ok = largest <= accuracy; ok || attempt == attempts {
			return z, ok
		}
		want := accuracy / largest / 4
		if reached, _ := c.krylov.Solve(ctx, linalg.Operator{Apply: apply, Precondition: c.preconditioner.Solve}, z, residual, want, mostProducts); !(reached <= want) {
			return nil, false
		}
	}
}

func mean(x []float64) float64 {
	sum := 0.0
	for _, value := range x {
		sum += value
	}
	return sum / float64(len(x))
}

// centre takes the mean off x, and returns it.
func centre(x []float64) float64 {
	level := mean(x)
	for i := range x {
		x[i] -= level
	}
	return level
}
