package solve

import (
	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/mdp"
)

// A derived problem is built row by row from parts of another.
type derived struct{ *check.Problem }

// emptyLike starts a problem with p's criterion and room for so much.
func emptyLike(p *check.Problem, states int, choices, transitions int64) derived {
	empty := *p
	empty.Rows = mdp.Rows{
		StateStart: make([]int64, 1, states+1), RowStart: make([]int64, 1, choices+1),
		Next: make([]int32, 0, transitions), Weight: make([]float64, 0, transitions),
	}
	empty.Reward = make([]float64, 0, choices)
	if p.Duration != nil {
		empty.Duration = make([]float64, 0, choices)
	}
	return derived{&empty}
}

func (d derived) addTransition(next int32, weight float64) {
	d.Next, d.Weight = append(d.Next, next), append(d.Weight, weight)
}

func (d derived) endChoice(reward float64) {
	d.RowStart, d.Reward = append(d.RowStart, int64(len(d.Next))), append(d.Reward, reward)
}

func (d derived) copyChoice(p *check.Problem, c int) {
	next, weight := p.Row(c)
	d.Next, d.Weight = append(d.Next, next...), append(d.Weight, weight...)
	if d.endChoice(p.Reward[c]); p.Duration != nil {
		d.Duration = append(d.Duration, p.Duration[c])
	}
}

func (d derived) endState() { d.StateStart = append(d.StateStart, int64(d.Choices())) }
