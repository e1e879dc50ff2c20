package models

import "github.com/longrun-mdp/longrun/mdp"

// access is example 10.2 of Sutton and Barto. Servers free up after the action,
// so one that has just been taken may be free again at the next step.
func access() Family {
	return Family{
		Name:    "access",
		alias:   "access-control",
		Summary: "Accept or reject customers who pay 1, 2, 4 or 8 for one of a few servers",
		Parameters: []Parameter{
			whole("servers", 10, 1, 1000, "number of servers"),
			amount("release", 0.06, 1, "probability that a busy server becomes free in a step"),
		},
		define: defineAccess,
	}
}

// offers is a grid whose second variable is shown as the pay: 1, 2, 4, ...
type offers struct{ grid }

func (o offers) locate(state int, x []int) {
	o.grid.locate(state, x)
	x[1] = 1 << x[1]
}

func defineAccess(args arguments) (*process, error) {
	const classes = 4
	servers := args.int("servers")
	g := grid{{"free", servers + 1}, {"pay", classes}}
	released := make([][]float64, servers+1) // by busy servers
	released[0] = []float64{1}
	for busy := range servers {
		released[busy+1] = addTrial(released[busy], args["release"])
	}
	var allFree []mdp.Start
	for class := range classes {
		allFree = append(allFree, mdp.Start{State: g.at(servers, class), Probability: 1.0 / classes})
	}
	advance := func(w *writer, free int) {
		for count, chance := range released[servers-free] {
			for class := range classes {
				w.to(g.at(free+count, class), chance/classes)
			}
		}
	}
	return &process{
		space: offers{g}, actions: 2, outcomes: g.size() / 2,
		actionNames: []string{"reject", "accept"}, start: allFree,
		write: func(w *writer, _ int, x []int) {
			free, pay := x[0], x[1]
			advance(w, free)
			w.endAction(0, 0)
			if free > 0 {
				advance(w, free-1)
				w.endAction(1, float64(pay))
			}
		},
	}, nil
}
