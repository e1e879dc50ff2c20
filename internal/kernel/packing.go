package kernel

// Rows of a model go into cells in two steps, since a slice must be as wide as its
// longest row: Split sorts their entries to two sides, and Place writes one side.

// A Row is one to be packed.
type Row struct {
	// Its entries in the model are Lo to Hi-1, and Scale multiplies their weights.
	Lo, Hi int64
	Scale  float64
	// Number is its place in the matrix.
	Number, State int32
	// Count has the entries of each side, and Total the sum of those placed.
	Count [2]int32
	Total float32
}

// The sides of a row: the entries that lead to later slices of its block, and the rest.
const Ahead, Behind = 0, 1

// An Entry is a column of the matrix, and which entry of its row in the model leads there.
type Entry struct{ Column, Index int32 }

// A Packing holds what the two steps need.
type Packing struct {
	Next   []int32
	Weight []float64
	// RowOf is by state. If it is nil, rows are states and all entries are Behind.
	RowOf []int32
	// Sides each have room for all the entries of the rows, and one more.
	Sides [2][]Entry
	// The rows lie in the block First to End-1. A column in an earlier slice of it gets Offset added.
	First, End, Offset int32
	// Unless Rates is set, Split divides each Scale by the sum of the row.
	Rates bool
}

// Split fills Sides, row after row, and leaves self-loops out.
func (p *Packing) Split(rows []Row) {
	if hasVectors && len(rows) > 0 {
		split(p, &rows[0], len(rows))
		return
	}
	p.splitPortable(rows)
}

func (p *Packing) splitPortable(rows []Row) {
	var used [2]int
	for i := range rows {
		r := &rows[i]
		slice, sum := r.Number&^(Lanes-1), 0.0
		r.Count = [2]int32{}
		for k, t := range p.Next[r.Lo:r.Hi] {
			if sum += p.Weight[r.Lo+int64(k)]; t == r.State {
				continue
			}
			side := Behind
			if p.RowOf != nil {
				if t = p.RowOf[t]; t >= slice+Lanes && t < p.End {
					side = Ahead
				} else if t >= p.First && t < slice {
					t += p.Offset
				}
			}
			p.Sides[side][used[side]] = Entry{t, int32(k)}
			used[side]++
			r.Count[side]++
		}
		if !p.Rates {
			r.Scale /= sum
		}
	}
}

// Place writes one side of the rows into slices that are wide enough.
func (p *Packing) Place(rows []Row, side int, s *Slices) {
	if hasVectors && len(rows) > 0 {
		place(p, &rows[0], len(rows), side, s)
		return
	}
	p.placePortable(rows, side, s)
}

func (p *Packing) placePortable(rows []Row, side int, s *Slices) {
	entries := p.Sides[side]
	for i := range rows {
		r := &rows[i]
		slice, lane := (int(r.Number)-s.First)/Lanes, r.Number%Lanes
		cells := s.Cells[s.Start[slice]:s.Start[slice+1]]
		for k := range cells {
			column, rate := r.Number, float32(0)
			if k < int(r.Count[side]) {
				column, rate = entries[k].Column, float32(r.Scale*p.Weight[r.Lo+int64(entries[k].Index)])
			}
			cells[k].Next[lane], cells[k].Rate[lane] = column, rate
			r.Total += rate
		}
		entries = entries[r.Count[side]:]
	}
}
