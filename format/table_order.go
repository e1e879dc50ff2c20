package format

import (
	"cmp"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
)

// An arrangement puts the rows of a table in the order of a model.
type arrangement struct {
	*tableReader
	data mdp.Data
	// order lists the runs by state, then by action.
	order []int32
	// stateOf numbers the states that have rows.
	stateOf *codeMap
	// asListed is whether choice numbers fix the order and the spelling.
	asListed bool
}

// arrange numbers and names the states and choices, and sets the offsets.
func (r *tableReader) arrange() *arrangement {
	a := &arrangement{tableReader: r, data: mdp.Data{Time: r.time}}
	listed := a.sortByChoiceNumber()
	var numericStates, numericActions bool
	if !a.asListed {
		numericStates, numericActions = a.settleNumbers()
	}
	a.numberStates(listed, numericStates)
	a.groupByState(listed)
	a.numberChoices(a.groupByAction(numericActions))
	return a
}

// sortByChoiceNumber returns the run at each place of the listing: the file's
// own, unless a column gives another.
func (a *arrangement) sortByChoiceNumber() (listed func(int) int32) {
	at := slices.IndexFunc(a.columns, func(c *column) bool { return c.role == numberRole })
	if a.asListed = at >= 0; !a.asListed {
		return func(i int) int32 { return int32(i) }
	}
	order := make([]int32, a.runs.len())
	for i := range order {
		order[i] = int32(i)
	}
	number := func(run int32) float64 { return a.columns[at].value(int(run), a.runs.at(int(run)).firstRow) }
	slices.SortFunc(order, func(x, y int32) int { return cmp.Or(cmp.Compare(number(x), number(y)), cmp.Compare(x, y)) })
	return func(i int) int32 { return order[i] }
}

// settleNumbers tells which names are all integers, and makes 3.0 the same as 3.
func (a *arrangement) settleNumbers() (states, actions bool) {
	states, plainState := a.states.settleNumbers()
	actions, plainAction := a.actions.settleNumbers()
	for i := 0; plainState != nil && i < a.runs.rows; i++ {
		*a.next.at(i) = plainState(*a.next.at(i))
	}
	for i := 0; plainState != nil && i < a.runs.len(); i++ {
		a.runs.at(i).state = plainState(a.runs.at(i).state)
	}
	for i := 0; plainAction != nil && i < a.runs.len(); i++ {
		a.runs.at(i).action = plainAction(a.runs.at(i).action)
	}
	return states, actions
}

func (a *arrangement) numberStates(listed func(int) int32, byValue bool) {
	a.stateOf = a.states.newMap(a.runs.len())
	codes := make([]code, 0, min(len(a.stateOf.dense), a.runs.len()))
	for i := range a.runs.len() {
		if c := a.runs.at(int(listed(i))).state; a.stateOf.get(c) < 0 {
			a.stateOf.set(c, int32(len(codes)))
			codes = append(codes, c)
		}
	}
	if byValue {
		slices.SortFunc(codes, func(x, y code) int {
			return cmp.Or(a.states.compare(x, y), cmp.Compare(a.stateOf.get(x), a.stateOf.get(y)))
		})
		for s, c := range codes {
			a.stateOf.set(c, int32(s))
		}
	}
	a.data.StateStart = make([]int64, len(codes)+1)
	nameStates(&a.data, &a.states, codes)
}

// groupByState sorts the runs by counting, and leaves their offsets in StateStart.
func (a *arrangement) groupByState(listed func(int) int32) {
	start := a.data.StateStart
	state := func(run int32) int32 { return a.stateOf.get(a.runs.at(int(run)).state) }
	a.order = make([]int32, a.runs.len())
	for run := range a.order {
		start[state(int32(run))]++
	}
	accumulate(start)
	for i := len(a.order) - 1; i >= 0; i-- {
		run := listed(i)
		s := state(run)
		start[s]--
		a.order[start[s]] = run
	}
}

// accumulate replaces each count by the sum up to and including it.
func accumulate(counts []int64) {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
}

func (a *arrangement) actionOf(run int32) code { return a.runs.at(int(run)).action }

// groupByAction sorts the runs of each state, and returns the number of choices.
func (a *arrangement) groupByAction(byValue bool) (choices int) {
	firstSeen := a.actions.newMap(a.runs.len())
	compare := func(x, y int32) int {
		p, q := a.actionOf(x), a.actionOf(y)
		if byValue {
			if order := a.actions.compare(p, q); order != 0 {
				return order
			}
		}
		return cmp.Compare(firstSeen.get(p), firstSeen.get(q))
	}
	for s := range a.data.States() {
		lo, hi := a.data.ChoicesOf(s)
		for i := lo; i < hi; i++ {
			if c := a.actionOf(a.order[i]); int(firstSeen.get(c)) < lo {
				firstSeen.set(c, int32(i))
				choices++
			}
		}
		slices.SortStableFunc(a.order[lo:hi], compare)
	}
	return choices
}

// numberChoices merges the runs of each choice, so that StateStart counts choices.
func (a *arrangement) numberChoices(choices int) {
	d := &a.data
	d.RowStart = make([]int64, 0, choices+1)
	actions := make([]code, 0, choices)
	var rows int64
	for s := range d.States() {
		lo, hi := d.ChoicesOf(s)
		d.StateStart[s] = int64(len(actions))
		for i, run := range a.order[lo:hi] {
			if c := a.actionOf(run); i == 0 || c != actions[len(actions)-1] {
				d.RowStart, actions = append(d.RowStart, rows), append(actions, c)
			}
			first, end := a.runs.span(int(run))
			rows += int64(end - first)
		}
	}
	d.StateStart[d.States()], d.RowStart = int64(choices), append(d.RowStart, rows)
	nameActions(d, &a.actions, actions)
}

// A piece is a run with its place in the model.
type piece struct {
	run, lo, hi               int // the run and its rows, lo to hi-1
	state, choice, transition int // where row lo goes
}

// pieces yields the runs in the order of the model.
func (a *arrangement) pieces(yield func(piece) bool) {
	var p piece
	for _, run := range a.order {
		if int64(p.transition) == a.data.RowStart[p.choice+1] {
			if p.choice++; int64(p.choice) == a.data.StateStart[p.state+1] {
				p.state++
			}
		}
		p.run = int(run)
		if p.lo, p.hi = a.runs.span(p.run); !yield(p) {
			return
		}
		p.transition += p.hi - p.lo
	}
}
