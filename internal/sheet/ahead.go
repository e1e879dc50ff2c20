package sheet

// batchBytes is enough text to repay the waking of a thread.
const batchBytes = 256 << 10

// A batch is a copy of some rows, and what stopped the source after them.
type batch struct {
	text    []byte
	cellEnd []int32 // in text
	rows    []batchRow
	err     error
}

type batchRow struct{ cells, line int }

func (b *batch) fill(source Source) *batch {
	b.text, b.cellEnd, b.rows = b.text[:0], b.cellEnd[:0], b.rows[:0]
	for len(b.text)+len(b.cellEnd) < batchBytes {
		cells, line, err := source.Next()
		if b.err = err; err != nil {
			break
		}
		for _, cell := range cells {
			b.text = append(b.text, cell...)
			b.cellEnd = append(b.cellEnd, int32(len(b.text)))
		}
		b.rows = append(b.rows, batchRow{len(cells), line})
	}
	return b
}

// A ReadAhead is a Source that, below the header, fetches rows on another
// thread while the earlier ones are in use.
type ReadAhead struct {
	Source
	current         *batch
	coming          chan *batch // nil unless one is being filled
	row, cell, byte int         // the next of each in current
	cells           [][]byte
}

// Settle implements [Source].
func (r *ReadAhead) Settle() byte {
	separator := r.Source.Settle()
	r.use(new(batch).fill(r.Source), new(batch))
	return separator
}

func (r *ReadAhead) use(filled, spare *batch) {
	r.current, r.coming, r.row, r.cell, r.byte = filled, nil, 0, 0, 0
	if filled.err == nil {
		coming := make(chan *batch, 1)
		go func() { coming <- spare.fill(r.Source) }()
		r.coming = coming
	}
}

// Next implements [Source].
func (r *ReadAhead) Next() ([][]byte, int, error) {
	if r.current == nil {
		return r.Source.Next()
	}
	for r.row == len(r.current.rows) {
		if r.current.err != nil {
			return nil, 0, r.current.err
		}
		r.use(<-r.coming, r.current)
	}
	b, cells, start := r.current, r.cells[:0], r.byte
	row := b.rows[r.row]
	for _, end := range b.cellEnd[r.cell : r.cell+row.cells] {
		cells, start = append(cells, b.text[start:end]), int(end)
	}
	r.row, r.cell, r.byte, r.cells = r.row+1, r.cell+row.cells, start, cells
	return cells, row.line, nil
}

// Close waits until the source is no longer being read.
func (r *ReadAhead) Close() {
	if r.coming != nil {
		<-r.coming
		r.coming = nil
	}
}
