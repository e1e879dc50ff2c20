package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random[T Float](rng *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(rng.Float64())
	}
	return values
}

func assertClose[T Float](t *testing.T, what string, got, want []T, within float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= within*max(1, math.Abs(float64(want[i])))) {
			t.Fatalf("%s: entry %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestMultiplyAddMatchesTheDefinition(t *testing.T) {
	const stride = 210
	rng := rand.New(rand.NewPCG(5, 5))
	for trial := range 200 {
		rows, depth, columns := 1+rng.IntN(15), 1+rng.IntN(20), 1+rng.IntN(35)
		if trial%40 == 0 { // several blocks, of which the first are packed
			rows, depth, columns = 48+rows, 190+depth, 128+columns
		}
		a, b, c := random[float64](rng, rows*stride), random[float64](rng, depth*stride), random[float64](rng, rows*stride)
		want, portable := slices.Clone(c), slices.Clone(c)
		for i := range rows * columns * depth {
			r, j, k := i/(columns*depth), i/depth%columns, i%depth
			want[r*stride+j] += a[r*stride+k] * b[k*stride+j]
		}
		MultiplyAdd(c, a, b, rows, depth, columns, stride)
		multiplyAddPortable(portable, a, b, rows, depth, columns, stride)
		assertClose(t, "kernel", c, want, 1e-12)
		assertClose(t, "portable kernel", portable, want, 1e-12)
	}
}

func TestResidualsOfEveryRowLength(t *testing.T) {
	const states, choices = 50, 300
	rng := rand.New(rand.NewPCG(1, 1))
	r := Residuals{RowStart: []int64{0}, H: random[float64](rng, states), Reward: random[float64](rng, choices), Sign: -1, Discount: 0.9, Leak: 0.1}
	var pairs []Pair
	for c := range choices {
		for range 1 + c%40 {
			r.Next, r.Weight = append(r.Next, rng.Int32N(states)), append(r.Weight, rng.Float64())
		}
		r.RowStart, pairs = append(r.RowStart, int64(len(r.Next))), append(pairs, Pair{int32(c), rng.Int32N(states)})
	}
	rng.Shuffle(choices, func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	for _, r.Rates = range []bool{false, true} {
		want, got, portable := make([]float64, choices), make([]float64, choices), make([]float64, choices)
		for i, pair := range pairs {
			var mean, sum float64
			for k := r.RowStart[pair.Choice]; k < r.RowStart[pair.Choice+1]; k++ {
				mean, sum = mean+r.Weight[k]*r.H[r.Next[k]], sum+r.Weight[k]
			}
			if !r.Rates {
				mean, sum = mean/sum, 1
			}
			want[i] = -r.Reward[pair.Choice] + 0.9*mean - (0.9*sum+0.1)*r.H[pair.State]
		}
		r.Run(got, pairs)
		r.runPortable(portable, pairs)
		assertClose(t, "kernel", got, want, 1e-13)
		assertClose(t, "portable kernel", portable, want, 1e-13)
	}
}

// randomSlices has rows 8 to 47 of 64, none of which points into its own slice.
func randomSlices(rng *rand.Rand) *Slices {
	s := &Slices{Start: []int32{0}, First: Lanes}
	for slice := range int32(5) {
		for range rng.IntN(4) {
			var cell Cell
			for lane := range Lanes {
				cell.Next[lane], cell.Rate[lane] = (Lanes*(slice+2)+rng.Int32N(56))%64, rng.Float32()/4
			}
			s.Cells = append(s.Cells, cell)
		}
		s.Start = append(s.Start, int32(len(s.Cells)))
	}
	return s
}

func TestSinglePrecisionKernelsMatchThePortableOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	vector := func() []float32 { return random[float32](rng, 64) }
	for trial := range 100 {
		s, x := randomSlices(rng), vector()
		u := Substitution{Out: x, X: x, A: vector(), B: vector(), Weight: vector(), Scale: vector(), Alpha: -1, Beta: 0.5, Constant: 2, Backward: trial%2 == 0}
		plain := u
		plain.Out = slices.Clone(x)
		plain.X = plain.Out
		u.Run(s)
		plain.runPortable(s)
		assertClose(t, "substitution", u.Out, plain.Out, 1e-5)

		r := Relaxation{To: make([]float32, 64), From: vector(), Total: vector(), Keep: 0.9, Level: 0.6, Step: 0.7}
		twin := r
		twin.To, twin.Total = make([]float32, 64), slices.Clone(r.Total)
		least, most := r.Run(s)
		twinLeast, twinMost := twin.runPortable(s)
		assertClose(t, "relaxation", slices.Concat(r.To, r.Total, []float32{least, most}), slices.Concat(twin.To, twin.Total, []float32{twinLeast, twinMost}), 1e-5)

		behind, leak, right := randomSlices(rng), vector(), vector()
		pivots := func(run func(*Pivoting, *Slices, *Slices)) []float32 {
			p := Pivoting{Inverse: make([]float32, 64), Excess: make([]float32, 64), Onward: slices.Clone(x), Right: slices.Clone(right), Leak: leak, Shift: 2, Share: 0.1}
			p.X = p.Onward
			run(&p, s, behind)
			return slices.Concat(p.Inverse, p.Excess, p.Onward, p.Right)
		}
		assertClose(t, "pivots", pivots((*Pivoting).Run), pivots((*Pivoting).runPortable), 1e-5)

		b, other, got, want := Blend[float32]{vector(), vector(), vector(), 0.5, -2}, vector(), make([]float32, 64), make([]float32, 64)
		sums, wantSums := b.Store(got, other, 8, 56), b.storePortable(want, other, 8, 56)
		assertClose(t, "blend", got, want, 1e-6)
		assertClose(t, "sums", []float64{sums.Product, sums.Square, sums.Shadow / 0x1p32}, []float64{wantSums.Product, wantSums.Square, wantSums.Shadow / 0x1p32}, 1e-5)
	}
}

// The kernels flush subnormal numbers to zero, which the checker must never inherit.
func TestKernelsRestoreGradualUnderflow(t *testing.T) {
	x := make([]float32, Lanes)
	(&Blend[float32]{A: x, B: x, C: x}).Store(x, x, 0, Lanes)
	if tiny := float64(x[0]) + 0x1p-1022; tiny/4 == 0 {
		t.Error("subnormal numbers are flushed after a kernel")
	}
}
