package linear

// A Vector receives the features of one state or one action. Those never added
// are zero, so dense and sparse features are written alike.
type Vector struct{ entries []entry }

type entry struct {
	index int
	value float64
}

// Add adds a value to the feature with an index, counted from 0.
func (v *Vector) Add(index int, value float64) {
	if value != 0 {
		v.entries = append(v.entries, entry{index, value})
	}
}

func (v *Vector) reset() { v.entries = v.entries[:0] }

func (v *Vector) dot(weights []float64) (sum float64) {
	for _, e := range v.entries {
		sum += e.value * weights[e.index]
	}
	return sum
}

// An accumulator sums sparse vectors in time proportional to their entries.
type accumulator struct {
	value  []float64
	listed []bool
	active []int // the indices listed; all other values are zero
}

func newAccumulator(size int) *accumulator {
	return &accumulator{value: make([]float64, size), listed: make([]bool, size)}
}

func (a *accumulator) addEntry(index int, value float64) {
	if !a.listed[index] {
		a.listed[index], a.active = true, append(a.active, index)
	}
	a.value[index] += value
}

// add adds a multiple of v, with its indices moved up by offset.
func (a *accumulator) add(v *Vector, offset int, factor float64) {
	if factor != 0 {
		for _, e := range v.entries {
			a.addEntry(offset+e.index, factor*e.value)
		}
	}
}

func (a *accumulator) reset() {
	for _, i := range a.active {
		a.value[i], a.listed[i] = 0, false
	}
	a.active = a.active[:0]
}

func (a *accumulator) dot(weights []float64) (sum float64) {
	for _, i := range a.active {
		sum += a.value[i] * weights[i]
	}
	return sum
}

// advanceTrace sets a to λ·a + x. It drops the entries that have become
// negligible beside their feature's mean square, so that a stays sparse.
func (a *accumulator) advanceTrace(lambda float64, x *accumulator, meanSquare []float64) {
	const negligible = 1e-12
	kept := a.active[:0]
	for _, i := range a.active {
		if z := lambda * a.value[i]; z*z > negligible*meanSquare[i] {
			a.value[i], kept = z, append(kept, i)
		} else {
			a.value[i], a.listed[i] = 0, false
		}
	}
	a.active = kept
	for _, i := range x.active {
		a.addEntry(i, x.value[i])
	}
}
