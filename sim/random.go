package sim

import "math/bits"

// A generator is SplitMix64: one word of state, and small enough to inline.
type generator uint64

// newGenerator scrambles the seed, so that neighbouring seeds, and a caller who
// feeds the same seed to a generator of the same kind, get unrelated streams.
func newGenerator(seed uint64) generator {
	g := generator(seed ^ 0x73696d756c617465)
	return generator(g.Uint64())
}

func (g *generator) Uint64() uint64 {
	*g += 0x9e3779b97f4a7c15
	x := uint64(*g)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// uniform lies strictly between 0 and 1.
func (g *generator) uniform() float64 { return (float64(g.Uint64()>>12) + 0.5) / (1 << 52) }

func (g *generator) below(n int) int {
	k, _ := bits.Mul64(g.Uint64(), uint64(n))
	return int(k)
}

// pick draws an item with a chance in proportion to its weight.
func pick[T any](g *generator, items []T, weight func(T) float64) T {
	total := 0.0
	for _, item := range items {
		total += weight(item)
	}
	left := g.uniform() * total
	var last T
	for _, item := range items {
		if w := weight(item); w > 0 {
			if last, left = item, left-w; left < 0 {
				break
			}
		}
	}
	return last
}
