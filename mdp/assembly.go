package mdp

// An assembly gathers a model of unknown size, in the order of its rows.
type assembly struct {
	time                 Time
	stateStart, rowStart pile[int64]
	next                 pile[int32]
	weight, duration     pile[float64]
	rewards              []rewardPiles

	actionOf     pile[int32]
	actionNames  []string
	actionNumber map[string]int32
	anyNamed     bool
	// lastAt has the name last seen at each place in a state, to save look-ups.
	lastAt []numberedName
}

type numberedName struct {
	name   string
	number int32
}

// rewardPiles fills a part only once it is used, so an unused one takes no room.
type rewardPiles struct {
	name               string
	choice, transition pile[float64]
}

func newAssembly(time Time, rewards []string) *assembly {
	a := &assembly{time: time, actionNumber: map[string]int32{}}
	for _, name := range rewards {
		a.rewards = append(a.rewards, rewardPiles{name: name})
	}
	a.stateStart.add(0)
	a.rowStart.add(0)
	return a
}

// addOutcome adds a transition but for its successor, which may follow later.
func (a *assembly) addOutcome(weight float64, rewards []float64) {
	for i, value := range rewards {
		if value != 0 {
			a.rewards[i].transition.put(a.weight.count, value)
		}
	}
	a.weight.add(weight)
}

func (a *assembly) endChoice(action int, name string, duration float64, rewards []float64) {
	for i, value := range rewards {
		if value != 0 {
			a.rewards[i].choice.put(a.actionOf.count, value)
		}
	}
	if a.time == SemiMarkov {
		a.duration.add(duration)
	}
	a.anyNamed = a.anyNamed || name != ""
	a.actionOf.add(a.nameNumber(action, name))
	a.rowStart.add(a.weight.count)
}

func (a *assembly) nameNumber(action int, name string) int32 {
	if action == len(a.lastAt) {
		a.lastAt = append(a.lastAt, numberedName{number: -1})
	}
	last := &a.lastAt[action]
	if last.name != name || last.number < 0 {
		shown := nameOrNumber(name, action)
		number, known := a.actionNumber[shown]
		if !known {
			number = int32(len(a.actionNames))
			a.actionNumber[shown] = number
			a.actionNames = append(a.actionNames, shown)
		}
		*last = numberedName{name, number}
	}
	return last.number
}

func (a *assembly) endState() { a.stateStart.add(a.actionOf.count) }

// bytes returns the size of the arrays that finish would allocate.
func (a *assembly) bytes() int64 {
	size := 8*(a.stateStart.count+a.duration.count) + 12*(a.rowStart.count+a.weight.count)
	for i := range a.rewards {
		size += 8 * (a.rowStart.count + a.rewards[i].transition.count)
	}
	return size
}

func (a *assembly) finish() Data {
	choices, transitions := a.actionOf.count, a.weight.count
	d := Data{Time: a.time, Duration: a.duration.join(choices), Rows: Rows{
		StateStart: a.stateStart.join(a.stateStart.count),
		RowStart:   a.rowStart.join(choices + 1),
		Next:       a.next.join(transitions),
		Weight:     a.weight.join(transitions),
	}}
	for i := range a.rewards {
		r := &a.rewards[i]
		d.Rewards = append(d.Rewards, Reward{r.name, r.choice.join(choices), r.transition.join(transitions)})
	}
	if a.anyNamed {
		d.ActionNames, d.ActionOf = a.actionNames, a.actionOf.join(choices)
	}
	return d
}

// A pile is an array that grows in pieces, so that it is copied only once.
type pile[T any] struct {
	full  [][]T
	last  []T
	count int64
}

func (p *pile[T]) add(value T) {
	const smallestPiece, largestPiece = 16, 1 << 16
	if len(p.last) == cap(p.last) {
		p.full = append(p.full, p.last)
		p.last = make([]T, 0, min(max(p.count, smallestPiece), largestPiece))
	}
	p.last = append(p.last, value)
	p.count++
}

// put adds a value at an index at or past the end, with zeros between.
func (p *pile[T]) put(index int64, value T) {
	var zero T
	for p.count < index {
		p.add(zero)
	}
	p.add(value)
}

// join empties p into one array padded with zeros, or returns nil if p is empty.
func (p *pile[T]) join(length int64) []T {
	if p.count == 0 {
		return nil
	}
	joined := make([]T, length)
	rest := joined
	for _, piece := range append(p.full, p.last) {
		rest = rest[copy(rest, piece):]
	}
	*p = pile[T]{}
	return joined
}
