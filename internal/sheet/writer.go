package sheet

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// A Writer writes delimited text that a [Table] reads back exactly. After an
// error it writes nothing more, and Flush reports the error.
type Writer struct {
	out       io.Writer
	separator byte
	buffer    []byte // each cell is followed by a separator or a line end
	rowStart  int
	err       error
}

// NewWriter returns a writer that puts separator between cells.
func NewWriter(out io.Writer, separator byte) *Writer {
	return &Writer{out: out, separator: separator}
}

// Header writes a row of column names that are already escaped.
func (w *Writer) Header(names []string) {
	if len(names) > MaxColumns {
		w.err = fmt.Errorf("the table needs %d columns and the limit is %d; write .npz instead", len(names), MaxColumns)
	}
	for _, name := range names {
		w.text(name)
	}
	w.EndRow()
}

// Name adds a cell with a user's name for something.
func (w *Writer) Name(name string) { w.text(Escape(name)) }

// text quotes every separator, since a spreadsheet may split at another than ours.
func (w *Writer) text(cell string) {
	if strings.ContainsAny(cell, separators+"\"\r\n") {
		cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	w.buffer = append(append(w.buffer, cell...), w.separator)
}

// Int adds a cell with a whole number.
func (w *Writer) Int(n int) {
	w.buffer = append(strconv.AppendInt(w.buffer, int64(n), 10), w.separator)
}

// Float adds a cell with the shortest decimal that reads back as x.
func (w *Writer) Float(x float64) {
	style := byte('g')
	if size := math.Abs(x); size >= 1 && size < 1e15 {
		style = 'f'
	}
	w.buffer = append(strconv.AppendFloat(w.buffer, x, style, -1, 64), w.separator)
}

// EndRow ends a row of at least one cell.
func (w *Writer) EndRow() {
	w.buffer[len(w.buffer)-1] = '\n'
	if len(w.buffer)-w.rowStart > MaxLine && w.err == nil {
		w.err = fmt.Errorf("a row would be longer than the limit of %d bytes; shorten the names", MaxLine)
	}
	if w.rowStart = len(w.buffer); w.rowStart >= 64<<10 {
		w.err = w.Flush()
	}
}

// Failed reports whether further rows would be in vain.
func (w *Writer) Failed() bool { return w.err != nil }

// Flush writes the finished rows and returns the first error so far.
func (w *Writer) Flush() error {
	if w.err == nil {
		_, w.err = w.out.Write(w.buffer)
	}
	w.buffer, w.rowStart = w.buffer[:0], 0
	return w.err
}
