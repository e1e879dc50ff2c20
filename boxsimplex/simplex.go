package boxsimplex

// The simplex player's point y = w/Σw, with draws and updates in O(log m).
//
// The weights are the leaves of a sum tree. The time average of y_j is
// Σ_t w_j/Σw, and w_j changes only in its own updates, so it is enough to keep
// the running sum of 1/Σw and to settle a row just before it changes.

import (
	"math"
	"math/bits"
)

const (
	// Outside these totals, the running sum of 1/Σw would lose its small terms.
	leastTotal, mostTotal = 1e-4, 1e4
	// leastWeight keeps a row from underflowing to a zero that it could never leave.
	leastWeight = 1e-200
	// largestExponent caps one update. The theorem's steps stay below half of it.
	largestExponent = 1
)

type simplex struct {
	// tree[1] is Σw and tree[k] is tree[2k] + tree[2k+1]. Its upper half is w,
	// padded with zeros.
	tree []float64
	rows []share
	// elapsed is the running sum of 1/Σw.
	elapsed float64
}

// A share is the sum of a row's y up to the moment when elapsed was since.
type share struct{ sum, since float64 }

// newSimplex starts at the given weights, or at equal ones if they are nil.
func newSimplex(rows int, start []float64) simplex {
	s := simplex{tree: make([]float64, 2<<bits.Len(uint(rows-1))), rows: make([]share, rows)}
	for i := range rows {
		s.weights()[i] = 1
	}
	for i, w := range start {
		s.weights()[i] = max(w, leastWeight)
	}
	s.rebuild()
	s.normalise()
	return s
}

func (s *simplex) weights() []float64 { return s.tree[len(s.tree)/2:][:len(s.rows)] }

// draw turns a uniform word into a row distributed as y.
func (s *simplex) draw(random uint64) int {
	tree, leaves := s.tree, len(s.tree)/2
	// Floats that are not negative order as their bits do, and choosing between
	// integers needs no branch, which here would be mispredicted half the time.
	target, node := float64(random>>11)*0x1p-53*tree[1], 1
	for node < leaves {
		left := math.Float64bits(tree[2*node])
		goRight := uint64(int64(left-math.Float64bits(target)-1) >> 63)
		target -= math.Float64frombits(left & goRight)
		node = 2*node + int(goRight&1)
	}
	return min(node-leaves, len(s.rows)-1) // rounding may reach the padding
}

// advance counts the current point once, then multiplies a weight by e^exponent.
func (s *simplex) advance(row int, exponent float64) {
	if math.Abs(exponent) > largestExponent {
		exponent = math.Copysign(largestExponent, exponent)
	}
	tree, node := s.tree, len(s.tree)/2+row
	s.elapsed += 1 / tree[1]
	s.settle(row, tree[node])
	sum := tree[node] * math.Exp(exponent)
	if sum < leastWeight {
		sum = leastWeight
	}
	// Parents are summed afresh: adding differences would accumulate error.
	for ; node > 1; node /= 2 {
		tree[node] = sum
		sum += tree[node^1]
	}
	if tree[1] = sum; sum < leastTotal || sum > mostTotal {
		s.normalise()
	}
}

func (s *simplex) settle(row int, weight float64) {
	r := &s.rows[row]
	r.sum += weight * (s.elapsed - r.since)
	r.since = s.elapsed
}

// normalise brings Σw back to 1.
func (s *simplex) normalise() {
	weights, total := s.weights(), s.tree[1]
	for i, w := range weights {
		s.settle(i, w)
		s.rows[i].since = 0
		weights[i] = max(w/total, leastWeight)
	}
	s.elapsed = 0
	s.rebuild()
}

func (s *simplex) rebuild() {
	for node := len(s.tree)/2 - 1; node > 0; node-- {
		s.tree[node] = s.tree[2*node] + s.tree[2*node+1]
	}
}

// average returns the mean of the points counted, or the current one if none was.
func (s *simplex) average() []float64 {
	mean, total := make([]float64, len(s.rows)), 0.0
	for i, w := range s.weights() {
		s.settle(i, w)
		mean[i] = s.rows[i].sum
		total += mean[i]
	}
	if total == 0 {
		copy(mean, s.weights())
		total = s.tree[1]
	}
	for i := range mean {
		mean[i] /= total
	}
	return mean
}
