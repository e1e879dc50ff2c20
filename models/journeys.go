package models

// The families in this file pay well only at the end of a long way.

func maze() Family {
	return Family{
		Name:    "maze",
		Summary: "A slippery grid with random costly cells; the far corner pays and restarts the walk",
		Parameters: []Parameter{
			whole("side", 400, 2, largestSize, "cells along each side"),
			amount("slip", 0.2, 1, "probability that a move goes in a random direction"),
			seedParameter(),
		},
		define: defineMaze,
	}
}

func defineMaze(args arguments) (*process, error) {
	const costlyShare = 0.3
	side, slip, seed := args.int("side"), args["slip"], args.seed()
	g := grid{{"x", side}, {"y", side}}
	return &process{
		space: g, actions: 4, outcomes: 4,
		actionNames: []string{"east", "west", "north", "south"},
		write: func(w *writer, s int, cell []int) {
			x, y := cell[0], cell[1]
			moves, reward := [...]int{g.at(x+1, y), g.at(x-1, y), g.at(x, y+1), g.at(x, y-1)}, 0.0
			if x == side-1 && y == side-1 {
				moves, reward = [4]int{}, 4*float64(side)
			} else if w.stream(seed, s).Float64() < costlyShare {
				reward = -1
			}
			for a, intended := range moves {
				for _, next := range moves {
					w.to(next, slip/4)
				}
				w.to(intended, 1-slip)
				w.endAction(a, reward)
			}
		},
	}, nil
}

func forest() Family {
	return Family{
		Name:    "forest",
		Summary: "Wait or cut a stand of trees that ages and may burn",
		Parameters: []Parameter{
			whole("n", 1_000_000, 2, largestSize, "number of ages"),
			amount("fire", 0.1, 1, "probability of a fire in a step"),
		},
		define: defineForest,
	}
}

func defineForest(args arguments) (*process, error) {
	ages, fire := args.int("n"), args["fire"]
	g := grid{{"age", ages}}
	return &process{
		space: g, actions: 2, outcomes: 1.5, actionNames: []string{"wait", "cut"},
		write: func(w *writer, age int, _ []int) {
			standing, timber := 0.0, float64(min(age, 1))
			if age == ages-1 {
				standing, timber = 4, 2
			}
			w.to(0, fire)
			w.to(g.at(age+1), 1-fire)
			w.endAction(0, standing)
			w.to(0, 1)
			w.endAction(1, timber)
		},
	}, nil
}

// riverswim is the variant of Wan, Naik and Sutton's code, where swimming right
// in midstream gets on with probability 0.35.
func riverswim() Family {
	return Family{
		Name:       "riverswim",
		Summary:    "Drift left for a small reward, or swim against the current to a large one",
		Parameters: []Parameter{whole("n", 6, 2, largestSize, "number of states")},
		define:     defineRiverswim,
	}
}

func defineRiverswim(args arguments) (*process, error) {
	n := args.int("n")
	g := grid{{"position", n}}
	return &process{
		space: g, actions: 2, outcomes: 2, actionNames: []string{"left", "right"},
		write: func(w *writer, s int, _ []int) {
			back, stay, on, left, right := 0.05, 0.6, 0.35, 0.0, 0.0
			switch s {
			case 0:
				back, stay, on, left = 0, 0.4, 0.6, 0.005
			case n - 1:
				back, on, right = 0.4, 0, 1
			}
			w.to(g.at(s-1), 1)
			w.endAction(0, left)
			w.to(s-1, back)
			w.to(s, stay)
			w.to(s+1, on)
			w.endAction(1, right)
		},
	}, nil
}
