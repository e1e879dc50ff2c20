package accurate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestMeanKeepsItsDigitsUnderCancellation(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 2000 {
		var weight, value []float64
		naive := 0.0
		for range 1 + rng.IntN(8) {
			w, v := rng.Float64()+1e-3, math.Ldexp(rng.NormFloat64(), rng.IntN(80))
			weight, value, naive = append(weight, w), append(value, v), naive+w*v
		}
		// The last term cancels all but the rounding errors, or all but a little more.
		weight, value = append(weight, 1), append(value, -naive*(1+float64(trial%2)*1e-9))
		want := new(big.Rat)
		for i, w := range Normalise(Rats(weight)) {
			want.Add(want, w.Mul(w, Rat(value[i])))
		}
		exact, _ := want.Float64()
		if got := Mean(weight, value); math.Abs(got-exact) > 0x1p-50*math.Abs(exact) {
			t.Fatalf("trial %d: got %v, want %v", trial, got, exact)
		}
	}
}
