package models

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/longrun-mdp/longrun/mdp"
)

// A writer takes the rows of a run of states: for each action, its outcomes by
// to, and then endAction.
type writer struct {
	data *mdp.Data // nil while counting
	position
	row    []outcome
	source rand.PCG
	random *rand.Rand
}

type outcome struct {
	next        int32
	probability float64
}

func newWriter(data *mdp.Data, from position) *writer {
	w := &writer{data: data, position: from}
	w.random = rand.New(&w.source)
	return w
}

// stream restarts and returns the writer's generator. Each state draws from a
// stream of its own, so the model does not depend on how states are shared out.
func (w *writer) stream(seed uint64, number int) *rand.Rand {
	w.source.Seed(scramble(seed), scramble(scramble(seed)+uint64(number)))
	return w.random
}

// scramble is SplitMix64, which sends neighbouring numbers far apart.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// to adds an outcome. It ignores a remainder such as 1−p−q that is zero, or
// that rounding has taken below zero.
func (w *writer) to(next int, probability float64) {
	if probability > 0 {
		w.row = append(w.row, outcome{int32(next), probability})
	}
}

// normalise scales the outcomes given so far to sum to 1.
func (w *writer) normalise() {
	if w.data == nil {
		return
	}
	sum := 0.0
	for _, o := range w.row {
		sum += o.probability
	}
	for i := range w.row {
		w.row[i].probability /= sum
	}
}

// endAction stores the outcomes, sorted and merged. name indexes actionNames.
func (w *writer) endAction(name int, reward float64) {
	sortBySuccessor(w.row)
	d, end := w.data, w.transition
	previous, sum := int32(-1), 0.0
	for _, o := range w.row {
		if o.next != previous {
			previous, sum, end = o.next, 0, end+1
		}
		if sum += o.probability; d != nil {
			d.Next[end-1], d.Weight[end-1] = o.next, sum
		}
	}
	if d != nil {
		d.RowStart[w.choice+1] = end
		d.Rewards[0].Choice[w.choice] = reward + 0 // no negative zero
		if d.ActionOf != nil {
			d.ActionOf[w.choice] = int32(name)
		}
	}
	w.position, w.row = position{w.choice + 1, end}, w.row[:0]
}

func (w *writer) endState(state int, variables []int) {
	if w.data == nil {
		return
	}
	w.data.StateStart[state+1] = w.choice
	for i, value := range variables {
		w.data.Variables[i].Values[state] = int32(value)
	}
}

// sortBySuccessor inserts, which is fastest on rows that are short or in order.
func sortBySuccessor(row []outcome) {
	const longestMove = 64
	for i := 1; i < len(row); i++ {
		o, j := row[i], i
		for ; j > 0 && row[j-1].next > o.next; j-- {
			row[j] = row[j-1]
		}
		if row[j] = o; i-j > longestMove {
			slices.SortFunc(row, func(a, b outcome) int { return cmp.Compare(a.next, b.next) })
			return
		}
	}
}
