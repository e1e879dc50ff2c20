package models

import (
	"fmt"
	"strconv"
)

const mostParts = 14

func maintenance() Family {
	return Family{
		Name:    "maintenance",
		Summary: "Parts wear out a level at a time; replacing several together shares a set-up cost",
		Parameters: []Parameter{
			whole("parts", 4, 1, mostParts, "number of parts"),
			whole("levels", 18, 2, largestSize, "levels of wear; at the last a part has failed"),
			amount("wear", 0.02, 1, "probability that the first part wears in a step; later parts wear faster"),
		},
		define: defineMaintenance,
	}
}

func defineMaintenance(args arguments) (*process, error) {
	const setUp, replacement, failure, perLevel = 30, 10, 5, 0.002
	parts, levels := args.int("parts"), args.int("levels")
	g, wears, anyWears := make(grid, parts), make([]float64, parts), 0.0
	for i := range parts {
		g[i] = axis{"wear" + strconv.Itoa(i+1), levels}
		wears[i] = args["wear"] * (1 + float64(i)/float64(parts))
		anyWears += wears[i]
	}
	if anyWears > 1 {
		return nil, fmt.Errorf("the probabilities of wear of %d parts sum to %.6g; make wear less than %.6g",
			parts, anyWears, args["wear"]/anyWears)
	}
	names := replacementNames(parts)
	return &process{
		space: g, actions: float64(len(names)), outcomes: float64(parts + 1), actionNames: names,
		write: func(w *writer, _ int, x []int) {
			var buffer [mostParts]int
			after := buffer[:parts]
			for chosen := range names {
				cost := float64(setUp * min(chosen, 1))
				for i, level := range x {
					if chosen>>i&1 == 1 {
						level, cost = 0, cost+replacement
					} else if level == levels-1 {
						cost += failure
					}
					after[i], cost = level, cost+perLevel*float64(level)
				}
				w.to(g.at(after...), 1-anyWears)
				for i := parts - 1; i >= 0; i-- {
					after[i]++
					w.to(g.at(after...), wears[i])
					after[i]--
				}
				w.endAction(chosen, -cost)
			}
		},
	}, nil
}

// replacementNames names each set of parts; part i+1 is bit i of the action.
func replacementNames(parts int) []string {
	names := []string{"replace"}
	for part := 1; part <= parts; part++ {
		for _, without := range names {
			names = append(names, without+"-"+strconv.Itoa(part))
		}
	}
	names[0] = "keep"
	return names
}
