package format

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/internal/sheet"
	"github.com/longrun-mdp/longrun/mdp"
)

// A tableReader collects the rows of a model's table in the order of the file.
type tableReader struct {
	*sheet.Table
	time                           mdp.Time
	stateAt, actionAt, nextAt      int // columns; there may be no action
	weightAt                       int
	weightNumbers                  *sheet.NumberColumn
	columns                        []*column
	states, actions                dictionary
	runs                           runs
	next                           list[code]
	weight                         list[float64]
	lineShifts                     list[lineShift]
	shift, bytesSinceMemoryChecked int
}

// A lineShift says that from a row on, the line is the row plus shift.
type lineShift struct{ row, shift int }

// A column is one that may hold numbers, other than the probability or rate.
type column struct {
	heading
	series
	at      int
	numbers *sheet.NumberColumn
	// These tell a column of numbers with a slip from one of text.
	numberCells, textCells int
	firstFault             error
}

func readTable(source sheet.Source, opt Options) (*mdp.Model, error) {
	t, err := sheet.Open(source, opt.Decimal, func(header []string) []string {
		all := readHeadings(header)
		missing := all.lacks(stateRole, nextRole)
		if len(all.lacks(probabilityRole, rateRole)) == 2 {
			missing = append(missing, "probability (or rate)")
		}
		return missing
	})
	if err != nil {
		return nil, err
	}
	r, headerLine := &tableReader{Table: t}, t.Line
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	for r.Next() {
		if err := r.readRow(); err != nil {
			return nil, err
		}
	}
	if r.Err() == nil && r.runs.rows == 0 {
		return nil, sheet.Errorf(headerLine, "there are no rows below the header; add one for each transition")
	}
	if err := cmp.Or(r.Err(), r.settleColumns()); err != nil {
		return nil, err
	}
	return r.assemble()
}

func (r *tableReader) readHeader() error {
	all := readHeadings(r.Header)
	if err := all.checkOnce(r.Table, func(r role) bool { return r != noteRole && r != unnamedRole && r != otherRole }); err != nil {
		return err
	}
	has := func(r role) bool { return all.index(r) >= 0 }
	switch {
	case has(rateRole) && has(probabilityRole):
		return sheet.Errorf(r.Line, "there is both a probability and a rate; delete one, or rename rate to reward:rate if it is a reward")
	case has(rateRole) && has(durationRole):
		return sheet.Errorf(r.Line, "there is both a rate and a duration; rates already set the time, so delete duration or give probabilities")
	case has(rateRole):
		r.time = mdp.Continuous
	case has(durationRole):
		r.time = mdp.SemiMarkov
	}
	if slices.Contains(all, heading{jumpRole, rewardName}) && slices.Contains(all, heading{rewardRole, costName}) && !slices.Contains(all, heading{rewardRole, rewardName}) {
		return sheet.Errorf(r.Line, "jump_reward does not count towards cost; rename it jump_cost, or add a reward column to keep the two apart")
	}
	r.stateAt, r.actionAt, r.nextAt = all.index(stateRole), all.index(actionRole), all.index(nextRole)
	r.weightAt = max(all.index(probabilityRole), all.index(rateRole))
	r.weightNumbers = r.Numbers(r.weightAt)
	for i, h := range all {
		if meant := misspeltRole(h.name); h.role == otherRole && meant != "" && !has(meant) {
			return sheet.Errorf(r.Line, "the column %s looks like %s; correct it, or write reward:%s for a reward", sheet.Quote(h.name), meant, h.name)
		}
		if h.role != noteRole && i != r.stateAt && i != r.actionAt && i != r.nextAt && i != r.weightAt {
			r.columns = append(r.columns, &column{heading: h, at: i, numbers: r.Numbers(i)})
		}
	}
	return nil
}

func (r *tableReader) readRow() (err error) {
	this := run{firstRow: r.runs.rows}
	if this.state, err = r.states.read(r.Cells[r.stateAt]); err != nil {
		return nameError(r.Table, r.stateAt, "", err)
	}
	next, err := r.states.read(r.Cells[r.nextAt])
	if err != nil {
		return nameError(r.Table, r.nextAt, r.place(), err)
	}
	if r.actionAt >= 0 {
		if this.action, err = r.actions.read(r.Cells[r.actionAt]); err != nil {
			return nameError(r.Table, r.actionAt, r.place(), err)
		}
	}
	weight, err := r.weightNumbers.Value()
	if err != nil {
		return numberError(r.Table, r.weightAt, r.place(), err)
	}
	if n := len(r.runs.tail); n == 0 || r.runs.tail[n-1].state != this.state || r.runs.tail[n-1].action != this.action {
		r.runs.add(this)
	}
	for _, c := range r.columns {
		x, err := r.readCell(c)
		if err != nil {
			return numberError(r.Table, c.at, r.place(), err)
		}
		// After a fault the column is either text or an error, so needs no memory.
		if c.firstFault == nil {
			c.record(x, &r.runs)
		}
	}
	if shift := r.Line - r.runs.rows; shift != r.shift {
		r.shift = shift
		r.lineShifts.add(lineShift{r.runs.rows, shift})
	}
	r.next.add(next)
	r.weight.add(weight)
	r.runs.rows++
	return r.checkSize()
}

// readCell returns NaN for a cell that may lack a number and does.
func (r *tableReader) readCell(c *column) (float64, error) {
	x, err := c.numbers.Value()
	cell := r.Cells[c.at]
	switch {
	case err == nil:
		c.numberCells++
		return x, c.checkRange(x)
	case c.role == otherRole || c.role == unnamedRole:
		if len(cell) > 0 {
			c.textCells++
		}
		if c.firstFault == nil {
			c.firstFault = numberError(r.Table, c.at, r.place(), err)
		}
		return math.NaN(), nil
	case len(cell) == 0 && c.isByState():
		return math.NaN(), nil
	case c.isByState():
		switch strings.ToLower(string(cell)) {
		case "true", "yes", "x":
			return 1, nil
		case "false", "no":
			return 0, nil
		}
	}
	return 0, err
}

func (c *column) isByState() bool {
	return c.role == startRole || c.role == variableRole || c.role == labelRole
}

func (c *column) checkRange(x float64) error {
	var want string
	switch {
	case x < 0 && (c.role == durationRole || c.role == startRole):
		want = "it must not be negative"
	case c.role == variableRole && x != float64(int32(x)):
		want = "it must be a whole number that fits 32 bits"
	case c.role == labelRole && x != 0 && x != 1:
		want = "it must be 0 or 1"
	case c.role == outcomeRole && c.len() > 0 && x != c.value(0, 0):
		want = "the file holds several models, one for each value; keep the rows of one"
	default:
		return nil
	}
	return fmt.Errorf("is %v; %s", x, want)
}

// checkSize stops a table whose model would not fit beside the rows that make it.
func (r *tableReader) checkSize() error {
	const checkEvery = 32 << 20
	r.bytesSinceMemoryChecked += len(r.Cells[r.stateAt]) + len(r.Cells[r.nextAt]) + len(r.Cells[max(r.actionAt, 0)]) + 8*len(r.Cells)
	if r.bytesSinceMemoryChecked < checkEvery {
		return nil
	}
	r.bytesSinceMemoryChecked = 0
	need := 12*int64(r.runs.rows) + 24*int64(r.runs.len()) + r.states.bytes + r.actions.bytes
	for _, c := range r.columns {
		need += 8 * int64(c.len())
	}
	if max(r.runs.len(), len(r.states.texts)) > mdp.MaxStates-checkEvery || !memory.Fits(need) {
		return sheet.Errorf(r.Line, "the table is too large for the memory that is free; as .npz the model needs half as much")
	}
	return nil
}

// settleColumns decides which of the unknown columns are rewards.
func (r *tableReader) settleColumns() error {
	numeric := []*sheet.NumberColumn{r.weightNumbers}
	var kept []*column
	for _, c := range r.columns {
		isText := c.numberCells == 0 || c.numberCells < c.textCells
		switch {
		case (c.role == otherRole || c.role == unnamedRole) && isText:
			continue
		case c.role == unnamedRole:
			return fmt.Errorf("column %d holds numbers but has no name in the header; name it or delete it", c.at+1)
		case c.firstFault != nil:
			return fmt.Errorf("%w (to ignore the column, start its name with #)", c.firstFault)
		case c.role == otherRole:
			c.role = rewardRole
		}
		kept, numeric = append(kept, c), append(numeric, c.numbers)
	}
	r.columns = kept
	return r.CheckMarks(numeric...)
}

// place words the state and action of the current row.
func (r *tableReader) place() string {
	var action []byte
	if r.actionAt >= 0 {
		action = r.Cells[r.actionAt]
	}
	return place(string(r.Cells[r.stateAt]), string(action))
}

func (r *tableReader) lineOf(row int) int {
	i := r.lineShifts.len() - 1
	for r.lineShifts.at(i).row > row {
		i--
	}
	return row + r.lineShifts.at(i).shift
}
