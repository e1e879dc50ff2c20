package kernel

// A Cell holds one entry of each of eight consecutive rows of a sparse matrix.
type Cell struct {
	Next [Lanes]int32
	Rate [Lanes]float32
}

// Slices is a run of rows, eight to a slice. Slice i has the cells Start[i] to
// Start[i+1]-1, in which shorter rows are padded with a rate of zero.
type Slices struct {
	Cells []Cell
	Start []int32
	// First is the number of the first row.
	First int
}

// End returns the number after that of the last row.
func (s *Slices) End() int { return s.First + Lanes*(len(s.Start)-1) }

// A Substitution sets, slice by slice,
//
//	Out[i] = Alpha·A[i] + Beta·B[i]·Weight[i] + Scale[i]·(Constant + Σ rate·X[next]).
//
// With Out a part of X, that solves a triangular system.
type Substitution struct {
	Out, A, B, Weight, Scale, X []float32
	Alpha, Beta, Constant       float32
	Backward                    bool
}

// Run does the rows of s.
func (u *Substitution) Run(s *Slices) {
	if !hasVectors {
		u.runPortable(s)
		return
	}
	last := s.End() - 1
	_, _, _, _, _ = u.Weight[last], u.Out[last], u.A[last], u.B[last], u.Scale[last]
	substitute(u, s)
}

func (u *Substitution) runPortable(s *Slices) {
	count := len(s.Start) - 1
	for slice := range count {
		if u.Backward {
			slice = count - 1 - slice
		}
		for lane, sum := range s.products(slice, u.X) {
			i := s.First + Lanes*slice + lane
			u.Out[i] = u.Alpha*u.A[i] + u.Beta*u.B[i]*u.Weight[i] + u.Scale[i]*(u.Constant+sum)
		}
	}
}

// products returns Σ rate·x[next] for the rows of a slice.
func (s *Slices) products(slice int, x []float32) (sums [Lanes]float32) {
	cells := s.Cells[s.Start[slice]:s.Start[slice+1]]
	for k := range cells {
		cell := &cells[k]
		for lane, next := range &cell.Next {
			sums[lane] += cell.Rate[lane] * x[next]
		}
	}
	return sums
}

// totals returns Σ rate for the rows of a slice.
func (s *Slices) totals(slice int) (sums [Lanes]float32) {
	cells := s.Cells[s.Start[slice]:s.Start[slice+1]]
	for k := range cells {
		for lane, rate := range &cells[k].Rate {
			sums[lane] += rate
		}
	}
	return sums
}

// A Pivoting finds the pivots of an incomplete factorisation, slice by slice. The
// diagonal of a row is its total rate, Shift and Leak[i]. Its pivot is that, less
// Share·Σ rate·X[next] over the entries behind. It sets
//
//	Inverse[i] = 1/pivot,  Excess[i] = 2 − diagonal/pivot,
//	Onward[i] = the total rate ahead/pivot,  Right[i] = Right[i]/pivot.
//
// With Onward a part of X, a pivot leaves out what earlier rows pass on ahead.
type Pivoting struct {
	Inverse, Excess, Onward, Right, Leak, X []float32
	Shift, Share                            float32
}

// Run does the rows of two sides.
func (p *Pivoting) Run(ahead, behind *Slices) {
	if !hasVectors {
		p.runPortable(ahead, behind)
		return
	}
	last := ahead.End() - 1
	_, _, _, _, _ = p.Inverse[last], p.Excess[last], p.Onward[last], p.Right[last], p.Leak[last]
	pivot(p, ahead, behind)
}

func (p *Pivoting) runPortable(ahead, behind *Slices) {
	for slice := range len(ahead.Start) - 1 {
		returning, onward, back := behind.products(slice, p.X), ahead.totals(slice), behind.totals(slice)
		for lane := range Lanes {
			i, total := ahead.First+Lanes*slice+lane, onward[lane]+back[lane]
			diagonal := total + p.Shift + p.Leak[i]
			pivot := diagonal - p.Share*returning[lane]
			if total == 0 {
				pivot += 1.0 / 16 // or an absorbing state would make the factors singular
			}
			inverse := 1 / pivot
			p.Inverse[i], p.Excess[i], p.Onward[i], p.Right[i] = inverse, 2-diagonal*inverse, onward[lane]*inverse, p.Right[i]*inverse
		}
	}
}

// A Relaxation is one step of a chain, applied to a vector:
//
//	To[i] = Keep·From[i] − Level + Step·Σ rate·(From[next] − From[i]),
//	Total[i] += From[i] − Level.
type Relaxation struct {
	To, From, Total   []float32
	Keep, Level, Step float32
}

// Run does the rows of s, and returns the least and the greatest of their To.
func (r *Relaxation) Run(s *Slices) (least, most float32) {
	if !hasVectors {
		return r.runPortable(s)
	}
	last := s.End() - 1
	_, _, _ = r.To[last], r.From[last], r.Total[last]
	return relax(r, s)
}

func (r *Relaxation) runPortable(s *Slices) (least, most float32) {
	least, most = 1e38, -1e38
	for slice := range len(s.Start) - 1 {
		sums, rates := s.products(slice, r.From), s.totals(slice)
		for lane, sum := range sums {
			i := s.First + Lanes*slice + lane
			from := r.From[i]
			to := r.Keep*from - r.Level + r.Step*(sum-rates[lane]*from)
			r.To[i], r.Total[i] = to, r.Total[i]+(from-r.Level)
			least, most = min(least, to), max(most, to)
		}
	}
	return least, most
}
