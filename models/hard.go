package models

// The instance behind Jin and Sidford's lower bound on samples. A state x of
// level 1 picks one of its own states of level 2, which pays 1 a step. Levels 2
// and 3 return to a uniform state of level 1 with probability 1−γ; otherwise
// level 2 holds with probability p or falls to level 3, which pays nothing. A
// cycle lasts 1 + 1/(1−γ) steps whatever p is, so a policy's gain is
//
//	(1−γ)/(2−γ) · mean over x of 1/(1 − γ·p(x, π(x))).

func hard() Family {
	return Family{
		Name:    "hard",
		Summary: "Three levels whose actions differ so little that many samples are needed to tell them apart",
		Parameters: []Parameter{
			whole("n", 4, 1, largestSize, "states on level 1"),
			whole("actions", 3, 1, largestSize, "actions of each state on level 1"),
			amount("gamma", 0.9, 1, "probability of not returning to level 1 in a step"),
			amount("p", 0.9, 1, "probability of holding on level 2, given no return"),
			amount("best", 0.91, 1, "the same after the one special action of each state"),
		},
		define: defineHard,
	}
}

func defineHard(args arguments) (*process, error) {
	l := levels{args.int("n"), args.int("actions")}
	gamma, usual, best := args["gamma"], args["p"], args["best"]
	return &process{
		space: l, actions: 3 * float64(l.arms()) / l.size(), outcomes: 2*float64(l.roots)/3 + 1,
		write: func(w *writer, s int, x []int) {
			level, root, arm := x[0], x[1], x[2]
			if level == 1 {
				for a := range l.actions {
					w.to(l.roots+root*l.actions+a, 1)
					w.endAction(a, 0)
				}
				return
			}
			for next := range l.roots {
				w.to(next, (1-gamma)/float64(l.roots))
			}
			if level == 3 {
				w.to(s, gamma)
				w.endAction(0, 0)
				return
			}
			hold := usual
			// The special action moves round, so that no way of breaking ties finds it.
			if arm == (root+1)%l.actions {
				hold = best
			}
			w.to(s, gamma*hold)
			w.to(s+l.arms(), gamma*(1-hold))
			w.endAction(0, 1)
		},
	}, nil
}

// levels numbers the roots, then a state of level 2 for each of their actions,
// then one of level 3 for each.
type levels struct{ roots, actions int }

func (l levels) arms() int { return l.roots * l.actions }

func (l levels) size() float64 { return float64(l.roots) * float64(1+2*l.actions) }

func (levels) variables() []string { return []string{"level", "root", "arm"} }

func (l levels) locate(state int, x []int) {
	if state < l.roots {
		x[0], x[1], x[2] = 1, state, 0
		return
	}
	state -= l.roots
	x[0], x[1], x[2] = 2+state/l.arms(), state%l.arms()/l.actions, state%l.actions
}
