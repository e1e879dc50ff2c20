package linalg

// Van der Vorst's BiCGSTAB, preconditioned on the right so that the residual it
// carries is the system's own. It sees only two functions and a few sums. It
// guarantees nothing: the caller judges the residual that comes back.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/par"
)

// An Operator is a linear map with an approximate inverse.
type Operator struct {
	Apply, Precondition func(out, x []float64)
}

// BiCGSTAB holds the method's scratch space. The zero value is ready.
type BiCGSTAB struct {
	Threads    par.Threads
	p, v, z, t []float64
}

// diverged is the growth of the residual at which a solve is given up.
const diverged = 1e8

// Solve adds to x a solution of op·x = r, and leaves the residual in r. It stops
// when the root mean square of r has shrunk by the factor want, or after limit
// products. It returns the factor reached and the products used. The entries of
// r should be of moderate size, since they are squared.
func (k *BiCGSTAB) Solve(ctx context.Context, op Operator, x, r []float64, want float64, limit int) (reached float64, products int) {
	n := len(x)
	k.p, k.v, k.z, k.t = Resize(k.p, n), Resize(k.v, n), Resize(k.z, n), Resize(k.t, n)
	p, v := k.p, k.v
	initial, rho := k.sums(r, r), 0.0
	if initial.product == 0 {
		return 0, 0
	}
	copy(p, r)
	rho, reached = initial.shadow, 1
	// advance moves x by step·z and r by −step·image, and tells whether to go on.
	var now sums
	advance := func(step float64, image []float64) bool {
		products++
		if math.IsNaN(step) || math.IsInf(step, 0) {
			return false
		}
		now = k.reduce(n, func(lo, hi int) sums {
			x, r, z, image := x[lo:hi], r[lo:hi], k.z[lo:hi], image[lo:hi]
			for i := range x {
				x[i] += step * z[i]
				r[i] -= step * image[i]
			}
			return sumRun(r, r, lo)
		})
		reached = math.Sqrt(now.product / initial.product)
		return reached > want && reached < diverged && products < limit && ctx.Err() == nil
	}
	for {
		op.Precondition(k.z, p)
		op.Apply(v, k.z)
		alpha := rho / k.sums(v, v).shadow
		if !advance(alpha, v) {
			return reached, products
		}
		op.Precondition(k.z, r)
		op.Apply(k.t, k.z)
		both := k.sums(k.t, r)
		omega := both.product / both.square
		// Sleijpen and van der Vorst: a step that is too short spoils the next rho.
		if cosine := math.Abs(both.product) / math.Sqrt(both.square*now.product); cosine < 0.7 {
			omega *= 0.7 / cosine
		}
		if !advance(omega, k.t) {
			return reached, products
		}
		beta := now.shadow / rho * alpha / omega
		rho = now.shadow
		k.Threads.For(par.NewSplit(n, int64(2*n)), func(lo, hi int) {
			p, r, v := p[lo:hi], r[lo:hi], v[lo:hi]
			for i := range p {
				p[i] = r[i] + beta*(p[i]-omega*v[i])
			}
		})
	}
}

// sums holds a·b, a·a, and a·shadow. The shadow residual is a fixed scramble of
// the indices: it needs no storage, and no model is orthogonal to it by symmetry.
type sums struct{ product, square, shadow float64 }

func sumRun(a, b []float64, offset int) (s sums) {
	b = b[:len(a)]
	for i, x := range a {
		j := uint32(offset+i+1) * 0x9e3779b1
		s.product += x * b[i]
		s.square += x * x
		s.shadow += x * float64(int32((j^j>>15)*0x85ebca6b))
	}
	return s
}

func (k *BiCGSTAB) sums(a, b []float64) sums {
	return k.reduce(len(a), func(lo, hi int) sums { return sumRun(a[lo:hi], b[lo:hi], lo) })
}

func (k *BiCGSTAB) reduce(n int, do func(lo, hi int) sums) sums {
	return par.Reduce(k.Threads, par.NewSplit(n, int64(2*n)), do, func(a, b sums) sums {
		return sums{a.product + b.product, a.square + b.square, a.shadow + b.shadow}
	})
}
