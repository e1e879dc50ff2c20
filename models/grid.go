package models

// A grid numbers the points of a box, the last axis changing fastest.
type grid []axis

// An axis is a variable that runs from 0 to size-1.
type axis struct {
	name string
	size int
}

func (g grid) size() float64 {
	points := 1.0
	for _, a := range g {
		points *= float64(a.size)
	}
	return points
}

func (g grid) variables() []string {
	names := make([]string, len(g))
	for i, a := range g {
		names[i] = a.name
	}
	return names
}

func (g grid) locate(state int, x []int) {
	for i := len(g) - 1; i > 0; i-- {
		state, x[i] = state/g[i].size, state%g[i].size
	}
	x[0] = state
}

// at returns the state nearest to a point, so a step over the edge goes nowhere.
func (g grid) at(x ...int) int {
	state := 0
	for i, a := range g {
		state = state*a.size + min(max(x[i], 0), a.size-1)
	}
	return state
}

// numbered is a space of so many states, with no variables.
type numbered int

func (n numbered) size() float64     { return float64(n) }
func (numbered) variables() []string { return nil }
func (numbered) locate(int, []int)   {}
