package models

func garnet() Family {
	return Family{
		Name:    "garnet",
		Summary: "Random successors, probabilities and rewards; mixes in a few steps",
		Parameters: append(randomParameters(200_000, 10),
			whole("branching", 10, 1, largestAmount, "successors drawn for each action; repeats are merged"),
			seedParameter()),
		define: func(args arguments) (*process, error) {
			n, branching := args.int("n"), args.int("branching")
			return randomProcess(args, branching, func(w *writer) {
				for range branching {
					// Normalised exponentials are uniform on the simplex.
					w.to(w.random.IntN(n), max(w.random.ExpFloat64(), 0x1p-60))
				}
			}), nil
		},
	}
}

func dense() Family {
	return Family{
		Name:       "dense",
		Summary:    "Random, with every successor possible and a few of them likely",
		Parameters: append(randomParameters(700, 40), seedParameter()),
		define: func(args arguments) (*process, error) {
			n := args.int("n")
			return randomProcess(args, n, func(w *writer) {
				for next := range n {
					u := w.random.Float64()
					u *= u
					u *= u
					w.to(next, float64(u*u)+1e-9)
				}
			}), nil
		},
	}
}

func randomParameters(states, actions float64) []Parameter {
	return []Parameter{
		whole("n", states, 1, largestSize, "number of states"),
		whole("actions", actions, 1, largestAmount, "actions in each state"),
	}
}

// randomProcess gives every action a uniform reward, and the weights of drawRow.
func randomProcess(args arguments, outcomes int, drawRow func(*writer)) *process {
	actions, seed := args.int("actions"), args.seed()
	return &process{
		space: numbered(args.int("n")), actions: float64(actions), outcomes: float64(outcomes),
		write: func(w *writer, s int, _ []int) {
			random := w.stream(seed, s)
			for a := range actions {
				drawRow(w)
				w.normalise()
				w.endAction(a, random.Float64())
			}
		},
	}
}

func islands() Family {
	return Family{
		Name:    "islands",
		Summary: "Random rings that can be left only for later rings, so the gain depends on the start",
		Parameters: []Parameter{
			whole("count", 2000, 1, largestSize, "number of rings"),
			whole("size", 100, 1, largestSize, "states in each ring"),
			seedParameter(),
		},
		define: defineIslands,
	}
}

func defineIslands(args arguments) (*process, error) {
	const longestJump = 39
	count, size, seed := args.int("count"), args.int("size"), args.seed()
	g := grid{{"ring", count}, {"place", size}}
	return &process{
		space: g, actions: 2, outcomes: 2,
		actionNames: []string{"forward", "back", "leave"},
		write: func(w *writer, s int, x []int) {
			ring, place := x[0], x[1]
			// Rings use the negative streams, which no state does.
			quality := w.stream(seed, -1-ring).Float64() + 1 - float64(ring)/float64(max(count-1, 1))
			random := w.stream(seed, s)
			for a, forward := range [...]float64{0.7, 0.4} {
				w.to(g.at(ring, (place+1)%size), forward)
				w.to(g.at(ring, (place+size-1)%size), 1-forward)
				w.endAction(a, quality*random.Float64())
			}
			if place == 0 && ring < count-1 {
				w.to(g.at(ring+1+random.IntN(longestJump), 0), 0.5)
				w.to(g.at(ring+1+random.IntN(longestJump), 0), 0.5)
				w.endAction(2, 0)
			}
		},
	}, nil
}
