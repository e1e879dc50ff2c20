package format

import "math"

const chunkLength = 1 << 13

// A list grows without moving its items, so that a table of unknown length
// leaves no outgrown copies behind.
type list[T any] struct {
	full [][]T
	tail []T
}

func (l *list[T]) len() int { return len(l.full)*chunkLength + len(l.tail) }

func (l *list[T]) add(item T) {
	if len(l.tail) == chunkLength {
		l.full, l.tail = append(l.full, l.tail), make([]T, 0, chunkLength)
	}
	l.tail = append(l.tail, item)
}

func (l *list[T]) at(i int) *T {
	if chunk := uint(i) / chunkLength; chunk < uint(len(l.full)) {
		return &l.full[chunk][uint(i)%chunkLength]
	}
	return &l.tail[uint(i)%chunkLength]
}

// A run is consecutive rows of a table with one state and one action. Most
// tables have one for each choice.
type run struct {
	firstRow      int
	state, action code
}

// runs divides the rows read so far.
type runs struct {
	list[run]
	rows int
}

// span returns the rows lo to hi-1 of a run.
func (r *runs) span(run int) (lo, hi int) {
	if hi = r.rows; run+1 < r.len() {
		hi = r.at(run + 1).firstRow
	}
	return r.at(run).firstRow, hi
}

// A series holds a column's numbers, with NaN for a blank. It keeps one for
// each run until two rows of a run differ.
type series struct {
	list[float64]
	byRow bool
}

// record adds the number of the row that is about to join the last run.
func (s *series) record(x float64, r *runs) {
	if !s.byRow && s.len() == r.len() {
		if math.Float64bits(x) == math.Float64bits(*s.at(s.len() - 1)) {
			return
		}
		var rows list[float64]
		for run := range r.len() {
			for lo, hi := r.span(run); lo < hi; lo++ {
				rows.add(*s.at(run))
			}
		}
		s.list, s.byRow = rows, true
	}
	s.add(x)
}

func (s *series) value(run, row int) float64 {
	if s.byRow {
		return *s.at(row)
	}
	return *s.at(run)
}
