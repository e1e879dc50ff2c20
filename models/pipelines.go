package models

import "strconv"

const longestLead = 32

// pipelines numbers the states of lostsales in lexicographic order: the stock,
// then the open orders, oldest first, which together hold at most position units.
type pipelines struct {
	lead, position, maxOrder int
	// upTo[k][b] sums, over the budgets 0 to b, the ways for k orders to stay
	// within the budget. Floats are exact for any model small enough to build.
	upTo [][]float64
}

func newPipelines(lead, position, maxOrder int) *pipelines {
	p := &pipelines{lead: lead, position: position, maxOrder: maxOrder}
	for orders := range lead + 1 {
		sums, sum := make([]float64, position+1), 0.0
		for budget := range sums {
			sum += p.ways(orders, budget)
			sums[budget] = sum
		}
		p.upTo = append(p.upTo, sums)
	}
	return p
}

// ways counts the lists of so many orders that stay within a budget.
func (p *pipelines) ways(orders, budget int) float64 {
	if orders == 0 {
		return 1
	}
	sums := p.upTo[orders-1]
	if budget <= p.maxOrder {
		return sums[budget]
	}
	return sums[budget] - sums[budget-p.maxOrder-1]
}

func (p *pipelines) size() float64 { return p.upTo[p.lead-1][p.position] }

// averages returns the actions of a state and the outcomes of an action. A
// choice is a state with one more order, and may sell from nothing to its stock.
func (p *pipelines) averages() (actions, outcomes float64) {
	choices, transitions := p.upTo[p.lead][p.position], 0.0
	for stock := range p.position + 1 {
		transitions += float64(stock+1) * p.ways(p.lead, p.position-stock)
	}
	return choices / p.size(), transitions / choices
}

// variables calls an order by the steps until it can be sold.
func (p *pipelines) variables() []string {
	names := []string{"stock"}
	for steps := 1; steps < p.lead; steps++ {
		names = append(names, "due"+strconv.Itoa(steps))
	}
	return names
}

func (p *pipelines) at(x []int) int {
	before, budget := 0.0, p.position
	for i, units := range x {
		sums := p.upTo[len(x)-1-i]
		before += sums[budget] - sums[budget-units]
		budget -= units
	}
	return int(before)
}

func (p *pipelines) locate(state int, x []int) {
	before, budget := float64(state), p.position
	for i := range x {
		sums, units := p.upTo[len(x)-1-i], 0
		for units < budget && sums[budget]-sums[budget-units-1] <= before {
			units++
		}
		before -= sums[budget] - sums[budget-units]
		x[i], budget = units, budget-units
	}
}
