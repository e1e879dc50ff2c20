package linear

import (
	"fmt"
	"math"

	"github.com/longrun-mdp/longrun/sim"
)

// A basis is a list of functions of the state variables. write appends those
// that are not zero, and keeps no state, so that policies can be shared.
type basis struct {
	size  int
	write func(x []float64, out *Vector)
}

var errTooManyFeatures = fmt.Errorf("there would be more than %d features; use lower degrees, fewer tiles or fewer products", MaxFeatures)

// checkSize takes a float so that the caller's products cannot overflow.
func checkSize(size float64) error {
	if size > MaxFeatures {
		return errTooManyFeatures
	}
	return nil
}

// unit maps a variable's declared range to [0, 1].
func unit(v sim.Variable, x float64) float64 {
	if width := v.Range.Width(); width > 0 {
		return (x - v.Range.Lower) / width
	}
	return x - v.Range.Lower
}

// nearness is 1 at a variable's lower end, and falls towards 0 away from it.
func nearness(v sim.Variable, x float64) float64 { return 1 / (1 + math.Abs(x-v.Range.Lower)) }

// identity is a constant and the variables as they are.
func identity(variables []sim.Variable) (basis, error) {
	return basis{1 + len(variables), func(x []float64, out *Vector) {
		out.Add(0, 1)
		for i, value := range x {
			out.Add(1+i, value)
		}
	}}, nil
}

// polynomials is all monomials in the coordinates up to a total degree, lowest degree first.
func polynomials(variables []sim.Variable, degree int, coordinate func(sim.Variable, float64) float64) (basis, error) {
	size := 1.0
	for d := 1; d <= degree; d++ {
		size = size * float64(len(variables)+d) / float64(d)
	}
	if err := checkSize(size); err != nil {
		return basis{}, err
	}
	// A monomial is an earlier one times a variable no lower than that one's last.
	type monomial struct{ parent, variable, degree int }
	all := []monomial{{}}
	for parent := 0; parent < len(all) && all[parent].degree < degree; parent++ {
		for v := all[parent].variable; v < len(variables); v++ {
			all = append(all, monomial{parent, v, all[parent].degree + 1})
		}
	}
	return basis{len(all), func(x []float64, out *Vector) {
		first := len(out.entries)
		out.entries = append(out.entries, entry{0, 1})
		for i, m := range all[1:] {
			value := out.entries[first+m.parent].value * coordinate(variables[m.variable], x[m.variable])
			out.entries = append(out.entries, entry{i + 1, value})
		}
		written := out.entries[first:]
		out.entries = out.entries[:first]
		for _, e := range written {
			out.Add(e.index, e.value)
		}
	}}, nil
}

// levels has, for each variable, an indicator of each of its lowest unit steps.
func levels(variables []sim.Variable, count int) (basis, error) {
	if err := checkSize(float64(count) * float64(len(variables))); err != nil {
		return basis{}, err
	}
	return basis{count * len(variables), func(x []float64, out *Vector) {
		for i, v := range variables {
			if level := x[i] - v.Range.Lower; level >= 0 && level < float64(count) {
				out.Add(i*count+int(level), 1)
			}
		}
	}}, nil
}

// tiles lays shifted grids over the box of the variables. Grid g is shifted along
// variable i by (2i+1)·g/grids of a tile, so that the shifts are not all diagonal.
func tiles(variables []sim.Variable, grids, across int) (basis, error) {
	for _, v := range variables {
		if v.Range.Lower == 0 && v.Range.Upper == 0 {
			return basis{}, fmt.Errorf("tiles need the range of the variable %q; declare it, or use poly", v.Name)
		}
	}
	side := across
	if grids > 1 {
		side++ // a shifted grid overhangs the box
	}
	cells := math.Pow(float64(side), float64(len(variables)))
	if err := checkSize(cells * float64(grids)); err != nil {
		return basis{}, err
	}
	return basis{grids * int(cells), func(x []float64, out *Vector) {
		for g := range grids {
			cell := g
			for i, v := range variables {
				shift := float64((2*i+1)*g%grids) / float64(grids)
				position := min(max(unit(v, x[i]), 0), 1)*float64(across) + shift
				cell = cell*side + min(int(position), side-1)
			}
			out.Add(cell, 1)
		}
	}}, nil
}

// joined is the functions of a, then those of b.
func joined(a, b basis) (basis, error) {
	return basis{a.size + b.size, func(x []float64, out *Vector) {
		a.write(x, out)
		first := len(out.entries)
		b.write(x, out)
		for i := first; i < len(out.entries); i++ {
			out.entries[i].index += a.size
		}
	}}, checkSize(float64(a.size + b.size))
}

// crossed is each function of a times each function of b.
func crossed(a, b basis) (basis, error) {
	return basis{a.size * b.size, func(x []float64, out *Vector) {
		first := len(out.entries)
		a.write(x, out)
		middle := len(out.entries)
		b.write(x, out)
		last := len(out.entries)
		for _, p := range out.entries[first:middle] {
			for _, q := range out.entries[middle:last] {
				out.Add(p.index*b.size+q.index, p.value*q.value)
			}
		}
		out.entries = append(out.entries[:first], out.entries[last:]...)
	}}, checkSize(float64(a.size) * float64(b.size))
}
