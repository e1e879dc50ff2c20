package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The rows are 8 to 47, in a block that ends at 56, of a matrix of 64.
func TestPackingMatchesThePortableOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for trial := range 100 {
		p, rows := Packing{First: 8, End: 56, Offset: 1000, Rates: trial%2 == 0}, []Row(nil)
		stateOf := rng.Perm(64)
		if trial%3 > 0 {
			p.RowOf = make([]int32, 64)
			for row, state := range stateOf {
				p.RowOf[state] = int32(row)
			}
		}
		for number := 8; number < 48; number += 1 + rng.IntN(2) {
			lo := int64(len(p.Next))
			for range 1 + rng.IntN(20) {
				p.Next, p.Weight = append(p.Next, rng.Int32N(64)), append(p.Weight, rng.Float64())
			}
			rows = append(rows, Row{Lo: lo, Hi: int64(len(p.Next)), Scale: 0.5, Number: int32(number), State: int32(stateOf[number])})
		}
		pack := func(split func([]Row), place func([]Row, int, *Slices)) (columns []int32, rates []float32) {
			p.Sides = [2][]Entry{make([]Entry, len(p.Next)+1), make([]Entry, len(p.Next)+1)}
			own := slices.Clone(rows)
			split(own)
			for side := range p.Sides {
				s := &Slices{Cells: make([]Cell, 100), Start: []int32{0, 20, 40, 60, 80, 100}, First: 8}
				place(own, side, s)
				for _, cell := range s.Cells {
					columns, rates = append(columns, cell.Next[:]...), append(rates, cell.Rate[:]...)
				}
			}
			for _, r := range own {
				columns, rates = append(columns, r.Count[:]...), append(rates, r.Total)
			}
			return columns, rates
		}
		columns, rates := pack(p.Split, p.Place)
		wantColumns, wantRates := pack(p.splitPortable, p.placePortable)
		if assertClose(t, "rates", rates, wantRates, 1e-6); !slices.Equal(columns, wantColumns) {
			t.Fatalf("trial %d: columns %v, want %v", trial, columns, wantColumns)
		}
	}
}
