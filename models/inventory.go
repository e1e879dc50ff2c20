package models

import (
	"math"
	"strconv"
)

func lostsales() Family {
	return Family{
		Name:    "lostsales",
		Summary: "Inventory with a lead time, Poisson demand and lost sales",
		Parameters: []Parameter{
			whole("lead", 5, 1, longestLead, "steps from an order to its delivery"),
			amount("penalty", 9, largestAmount, "cost of a lost sale; a unit left in stock costs 1"),
			whole("position", 38, 1, 10_000, "most units in stock and on order together"),
			amount("mean", 5, largestPoissonMean, "mean demand in a step"),
			whole("max_order", 12, 1, 1000, "most units in one order"),
		},
		define: defineLostsales,
	}
}

func defineLostsales(args arguments) (*process, error) {
	lead, position, maxOrder := args.int("lead"), args.int("position"), args.int("max_order")
	exactly, atLeast := poisson(args["mean"], position)
	cost := make([]float64, position+1)
	for stock := range cost {
		left := 0.0
		for demand := range stock {
			left += exactly[demand] * float64(stock-demand)
		}
		cost[stock] = left + args["penalty"]*(args["mean"]-float64(stock)+left)
	}
	p := newPipelines(lead, position, maxOrder)
	actions, outcomes := p.averages()
	return &process{
		space: p, actions: actions, outcomes: outcomes, actionNames: orderNames(maxOrder, 1),
		write: func(w *writer, _ int, x []int) {
			stock, room := x[0], position
			for _, units := range x {
				room -= units
			}
			var buffer [longestLead]int
			after := buffer[:lead]
			for order := range min(maxOrder, room) + 1 {
				copy(after, x[1:])
				after[lead-1] = order
				w.to(p.at(after), atLeast[stock])
				for sold := stock - 1; sold >= 0; sold-- {
					after[0]++
					w.to(p.at(after), exactly[sold])
				}
				w.endAction(order, -cost[stock])
			}
		},
	}, nil
}

func orderNames(largest, step int) []string {
	var names []string
	for units := 0; units <= largest; units += step {
		names = append(names, "order-"+strconv.Itoa(units))
	}
	return names
}

func seasonal() Family {
	return Family{
		Name:    "seasonal",
		Summary: "Inventory whose demand follows a cycle, so every policy is periodic",
		Parameters: []Parameter{
			whole("periods", 52, 1, 10_000, "steps in the cycle"),
			whole("cap", 400, 1, largestSize, "most units in stock"),
			whole("max_order", 20, 0, 10_000, "most units in one order; orders are even"),
		},
		define: defineSeasonal,
	}
}

func defineSeasonal(args arguments) (*process, error) {
	const customers, batch, price, orderFee, holding = 24, 2, 3, 4, 0.02
	periods, capacity := args.int("periods"), args.int("cap")
	largest := min(args.int("max_order"), capacity)
	g := grid{{"period", periods}, {"stock", capacity + 1}}
	demand := make([][]float64, periods)
	for t := range demand {
		demand[t] = binomial(customers, 0.4+0.3*math.Sin(2*math.Pi*float64(t)/float64(periods)))
	}
	return &process{
		space: g, actions: float64(largest/batch + 1), outcomes: float64(min(customers, capacity) + 1),
		actionNames: orderNames(largest, batch),
		write: func(w *writer, _ int, x []int) {
			period, stock := x[0], x[1]
			empty := g.at((period+1)%periods, 0)
			for order := 0; order <= min(largest, capacity-stock); order += batch {
				shelf, sales := stock+order, 0.0
				for wanted := customers; wanted >= 0; wanted-- {
					chance, sold := demand[period][wanted], min(shelf, wanted)
					w.to(empty+shelf-sold, chance)
					sales += chance * float64(sold)
				}
				w.endAction(order/batch, price*sales-float64(order+orderFee*min(order, 1))-holding*float64(shelf))
			}
		},
	}, nil
}
