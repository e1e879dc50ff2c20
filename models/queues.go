package models

import "fmt"

func service() Family {
	return Family{
		Name:    "service",
		Summary: "One queue whose server picks a speed at a quadratic cost",
		Parameters: []Parameter{
			whole("cap", 10_000, 1, largestSize, "most jobs in the queue"),
			amount("arrival", 0.45, 0.69, "probability of an arrival in a step"),
			whole("speeds", 8, 1, 1000, "number of speeds, evenly spaced from 0.3 towards 1 - arrival"),
			amount("holding", 0.001, largestAmount, "cost of a job for a step"),
		},
		define: defineService,
	}
}

func defineService(args arguments) (*process, error) {
	const slowest = 0.3
	arrival, holding := args["arrival"], args["holding"]
	g := grid{{"jobs", args.int("cap") + 1}}
	speeds, names := make([]float64, args.int("speeds")), make([]string, args.int("speeds"))
	for a := range speeds {
		speeds[a] = slowest + float64(a)*((1-arrival-slowest)/args["speeds"])
		names[a] = fmt.Sprintf("speed-%.6g", speeds[a])
	}
	return &process{
		space: g, actions: args["speeds"], outcomes: 3, actionNames: names,
		write: func(w *writer, jobs int, _ []int) {
			for a, speed := range speeds {
				w.to(g.at(jobs-1), speed)
				w.to(jobs, 1-arrival-speed)
				w.to(g.at(jobs+1), arrival)
				w.endAction(a, -(holding*float64(jobs) + 10*(speed*speed)))
			}
		},
	}, nil
}

func tandem() Family {
	return Family{
		Name:    "tandem",
		Summary: "Two queues in series, each server slow or, at a cost, fast",
		Parameters: []Parameter{
			queueCap(300),
			amount("load", 0.9, largestAmount, "arrival rate; a server works at 0.8 or 1.2"),
		},
		define: defineTandem,
	}
}

func queueCap(byDefault float64) Parameter {
	return whole("cap", byDefault, 1, largestSize, "most jobs in each queue")
}

func defineTandem(args arguments) (*process, error) {
	const slow, fast = 0.8, 1.2
	capacity, load := args.int("cap"), args["load"]
	total := load + 2*fast
	g := grid{{"queue1", capacity + 1}, {"queue2", capacity + 1}}
	rates := [...]struct{ first, second, unused float64 }{
		{slow, slow, 2 * (fast - slow)}, {slow, fast, fast - slow}, {fast, slow, fast - slow}, {fast, fast, 0},
	}
	return &process{
		space: g, actions: 4, outcomes: 3.75,
		actionNames: []string{"slow-slow", "slow-fast", "fast-slow", "fast-fast"},
		write: func(w *writer, here int, queues []int) {
			x, y := queues[0], queues[1]
			moved, served, arrived := here, g.at(x, y-1), g.at(x+1, y)
			if x > 0 && y < capacity {
				moved = g.at(x-1, y+1)
			}
			for a, rate := range rates {
				w.to(moved, rate.first/total)
				w.to(served, rate.second/total)
				w.to(here, rate.unused/total)
				w.to(arrived, load/total)
				w.endAction(a, -(0.1*float64(x) + 0.15*float64(y) + 12*(rate.first+rate.second-2*slow)))
			}
		},
	}, nil
}

func crisscross() Family {
	return Family{
		Name:    "crisscross",
		Summary: "One server shares queues 1 and 3; queue 1 feeds a second server's queue 2",
		Parameters: []Parameter{
			queueCap(50),
			amount("arrival", 0.9, largestAmount, "arrival rate at each of queues 1 and 3; their server works at 2"),
			amount("mu2", 1, largestAmount, "service rate of queue 2"),
		},
		define: defineCrisscross,
	}
}

func defineCrisscross(args arguments) (*process, error) {
	const sharedRate = 2
	capacity, arrival, mu2 := args.int("cap"), args["arrival"], args["mu2"]
	total := 2*arrival + sharedRate + mu2
	g := grid{{"queue1", capacity + 1}, {"queue2", capacity + 1}, {"queue3", capacity + 1}}
	return &process{
		space: g, actions: 2, outcomes: 4,
		actionNames: []string{"serve-1", "serve-3", "idle"},
		write: func(w *writer, here int, queues []int) {
			x, y, z := queues[0], queues[1], queues[2]
			serve := func(action, next int) {
				w.to(next, sharedRate/total)
				w.to(g.at(x, y-1, z), mu2/total)
				w.to(g.at(x, y, z+1), arrival/total)
				w.to(g.at(x+1, y, z), arrival/total)
				w.endAction(action, -float64(x+y+z))
			}
			if x > 0 && y < capacity {
				serve(0, g.at(x-1, y+1, z))
			}
			if z > 0 {
				serve(1, g.at(x, y, z-1))
			} else {
				serve(2, here)
			}
		},
	}, nil
}

func fourqueue() Family {
	return Family{
		Name:    "fourqueue",
		Summary: "Routes 1 to 2 and 3 to 4; one server takes queue 1 or 4, the other 2 or 3",
		Parameters: []Parameter{
			whole("outer", 24, 1, largestSize, "most jobs in queues 1 and 4"),
			whole("inner", 16, 1, largestSize, "most jobs in queues 2 and 3"),
			amount("arrival", 0.08, 0.22, "probability of an arrival in a step, on each route"),
		},
		define: defineFourqueue,
	}
}

func defineFourqueue(args arguments) (*process, error) {
	outer, inner, arrival := args.int("outer")+1, args.int("inner")+1, args["arrival"]
	g := grid{{"queue1", outer}, {"queue2", inner}, {"queue3", inner}, {"queue4", outer}}
	finish := [...]float64{1: 0.12, 2: 0.12, 3: 0.28, 4: 0.28}
	return &process{
		space: g, actions: 4, outcomes: 5,
		actionNames: []string{"serve-1-2", "serve-1-3", "serve-4-2", "serve-4-3"},
		write: func(w *writer, here int, queues []int) {
			a, b, c, d := queues[0], queues[1], queues[2], queues[3]
			served := [...]int{1: here, 2: g.at(a, b-1, c, d), 3: here, 4: g.at(a, b, c, d-1)}
			if a > 0 {
				served[1] = g.at(a-1, b+1, c, d)
			}
			if c > 0 {
				served[3] = g.at(a, b, c-1, d+1)
			}
			arrived1, arrived3 := g.at(a+1, b, c, d), g.at(a, b, c+1, d)
			for action, pair := range [...][2]int{{1, 2}, {1, 3}, {4, 2}, {4, 3}} {
				i, j := pair[0], pair[1]
				w.to(served[i], finish[i])
				w.to(served[j], finish[j])
				w.to(here, 1-2*arrival-finish[i]-finish[j])
				w.to(arrived3, arrival)
				w.to(arrived1, arrival)
				w.endAction(action, -float64(a+b+c+d))
			}
		},
	}, nil
}
