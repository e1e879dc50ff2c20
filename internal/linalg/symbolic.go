package linalg

// The symbolic half of a multifrontal factorisation. Each block of the ordering
// becomes a dense front: its own states, the pivots, and a border of the later
// states joined to them by then. What a front's elimination adds to its border
// is handed to its parent, the front of the border's first state. The sizes are
// known before any arithmetic, and so is the cost.

import (
	"context"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/memory"
)

// A Plan says how to factorise any matrix whose entries are edges of one graph.
type Plan struct {
	// Work counts the multiply-adds of one factorisation, and Bytes its memory.
	Work  float64
	Bytes int64

	states, position []int32 // the order of elimination, and its inverse
	frontOf          []int32 // by position
	fronts           []front
	borders          []int32 // positions, rising within each front
	inParent         []int32 // for each border entry, its index in the parent front
	entries          int64
	// tasks are independent subtrees, but for the last, which is the rest.
	tasks []task
}

type front struct {
	first, pivots, border int32
	child, sibling, task  int32
	borderAt, factorAt    int64
	updateAt              int64 // in its task's stack
}

func (f *front) size() int { return int(f.pivots + f.border) }

// updateSize has room for the leak as an extra column.
func (f *front) updateSize() int64 { return int64(f.border) * int64(f.border+1) }

func (f *front) work() float64 {
	size, border := float64(f.size()), float64(f.border)
	// Assembling and copying an entry costs as much as many fused operations.
	return (size*size*size-border*border*border)/3 + 16*size*size + 400
}

// A task lists fronts with children before parents.
type task struct {
	fronts         []int32
	stack, largest int64
}

// LooksThin guesses from one breadth-first search, at a small part of the cost of
// [Analyze], whether a graph's separators are small enough for so much work.
func LooksThin(ctx context.Context, g graph.Graph, maxWork float64) bool {
	distance, err := g.Distances(ctx, []int32{0})
	if err != nil {
		return false
	}
	count := make([]int32, slices.Max(distance)+2)
	for _, d := range distance {
		count[d+1]++
	}
	widest := float64(slices.Max(count[1:]))
	return 16*widest*widest*widest <= maxWork
}

// Analyze plans the factorisation for a graph. It returns nil if that would take
// more than maxWork multiply-adds or maxBytes of memory, or if ctx ends. Zero
// bytes stands for half of the free memory.
func Analyze(ctx context.Context, g graph.Graph, maxWork float64, maxBytes int64) *Plan {
	if maxBytes == 0 {
		maxBytes = 64 << 20 // enough for any small graph, without asking the system
		if g.States() > 1000 {
			maxBytes = memory.Available() / 2
		}
	}
	neighbours, err := g.Neighbours(ctx)
	if err != nil {
		return nil
	}
	blocks, ok := order(ctx, neighbours, g.States(), maxWork)
	if !ok {
		return nil
	}
	p := &Plan{states: blocks.states, position: make([]int32, g.States()), frontOf: make([]int32, g.States())}
	p.fronts = make([]front, len(blocks.ends))
	first := int32(0)
	for i, end := range blocks.ends {
		p.fronts[i] = front{first: first, pivots: end - first, child: graph.None, sibling: graph.None}
		for ; first < end; first++ {
			p.position[p.states[first]], p.frontOf[first] = first, int32(i)
		}
	}
	if !p.findBorders(ctx, neighbours, maxWork, maxBytes) {
		return nil
	}
	p.schedule()
	p.Bytes = 8 * (p.entries + int64(len(p.borders)) + 6*int64(len(p.fronts)))
	for _, t := range p.tasks {
		p.Bytes += 8 * (t.stack + t.largest)
	}
	if p.Bytes > maxBytes {
		return nil
	}
	return p
}

// Order returns the states in the order of their elimination.
func (p *Plan) Order() []int32 { return p.states }

// Entries returns the size of the factors, which is the cost of one solve.
func (p *Plan) Entries() int64 { return p.entries }

func (p *Plan) border(f *front) []int32 { return p.borders[f.borderAt:][:f.border] }

// index returns the row or column of a position in a front.
func (p *Plan) index(f *front, position int32) int {
	if position < f.first+f.pivots {
		return int(position - f.first)
	}
	i, _ := slices.BinarySearch(p.border(f), position)
	return int(f.pivots) + i
}

func (p *Plan) findBorders(ctx context.Context, neighbours graph.Lists, maxWork float64, maxBytes int64) bool {
	seenBy := graph.Filled(len(p.states), graph.None)
	for i := range int32(len(p.fronts)) {
		f := &p.fronts[i]
		f.borderAt, f.factorAt = int64(len(p.borders)), p.entries
		add := func(position int32) {
			if position >= f.first+f.pivots && seenBy[position] != i {
				seenBy[position], p.borders = i, append(p.borders, position)
			}
		}
		for _, s := range p.states[f.first:][:f.pivots] {
			for _, t := range neighbours.At(int(s)) {
				add(p.position[t])
			}
		}
		for c := f.child; c != graph.None; c = p.fronts[c].sibling {
			for _, position := range p.border(&p.fronts[c]) {
				add(position)
			}
		}
		f.border = int32(int64(len(p.borders)) - f.borderAt)
		slices.Sort(p.border(f))
		if f.border > 0 {
			parent := &p.fronts[p.frontOf[p.border(f)[0]]]
			f.sibling, parent.child = parent.child, i
		}
		p.entries += int64(f.pivots) * (int64(f.pivots) + 2*int64(f.border))
		if p.Work += f.work(); p.Work > maxWork || 8*p.entries > maxBytes || i%256 == 0 && ctx.Err() != nil {
			return false
		}
	}
	p.inParent = make([]int32, len(p.borders))
	for i := range p.fronts {
		f := &p.fronts[i]
		for j, position := range p.border(f) {
			p.inParent[f.borderAt+int64(j)] = int32(p.index(&p.fronts[p.frontOf[p.border(f)[0]]], position))
		}
	}
	return true
}

// schedule cuts the tree into tasks and gives every update its place on a stack.
func (p *Plan) schedule() {
	below := make([]float64, len(p.fronts))
	var roots []int32
	for i := range p.fronts {
		f := &p.fronts[i]
		below[i] += f.work()
		if f.border == 0 {
			roots = append(roots, int32(i))
		} else {
			below[p.frontOf[p.border(f)[0]]] += below[i]
		}
	}
	const worthAThread = 1e6
	isTask := func(i int32) bool { return below[i] <= p.Work/8 && below[i] >= max(p.Work/256, worthAThread) }
	var subtrees []int32
	rest := p.walk(roots, func(i int32) bool {
		if isTask(i) {
			subtrees = append(subtrees, i)
		}
		return !isTask(i)
	})
	for _, root := range subtrees {
		p.addTask(p.walk([]int32{root}, func(int32) bool { return true }))
	}
	p.addTask(rest)
}

// walk lists the fronts under the roots in postorder, leaving out the subtrees
// that enter refuses.
func (p *Plan) walk(stack []int32, enter func(int32) bool) (fronts []int32) {
	for len(stack) > 0 {
		i := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; enter(i) {
			fronts = append(fronts, i)
			for c := p.fronts[i].child; c != graph.None; c = p.fronts[c].sibling {
				stack = append(stack, c)
			}
		}
	}
	slices.Reverse(fronts)
	return fronts
}

func (p *Plan) addTask(fronts []int32) {
	t, id, top := task{fronts: fronts}, int32(len(p.tasks)), int64(0)
	for _, i := range fronts {
		f := &p.fronts[i]
		for c := f.child; c != graph.None; c = p.fronts[c].sibling {
			if p.fronts[c].task == id {
				top -= p.fronts[c].updateSize()
			}
		}
		f.task, f.updateAt = id, top
		top += f.updateSize()
		t.stack, t.largest = max(t.stack, top), max(t.largest, int64(f.size())*int64(strideFor(f.size())))
	}
	p.tasks = append(p.tasks, t)
}
