package learn

// The Differential Q-learning of Wan, Naik and Sutton, with the step sizes of TD:
//
//	d = r − r̄ + max Q(s′,·) − Q(s,a);   Q(s,a) += α·d;   r̄ += α·d/8
//
// It takes a random action in a fixed share of the steps, and otherwise a best
// one. In a communicating model Q tends to optimal action values.

import "slices"

type differentialQ struct {
	actionValues
	explore float64
}

func newDifferentialQ(w *walker, opt Options) *differentialQ {
	l := &differentialQ{actionValues{walker: w}, opt.Explore}
	l.grow()
	return l
}

func (l *differentialQ) follow(steps int64) error {
	for range steps {
		pair := l.choose()
		reward, err := l.take(pair)
		if err != nil {
			return err
		}
		d := reward - l.gain + slices.Max(l.q[l.here.first:l.here.end]) - l.q[pair]
		alpha := l.sizes[pair].visit()
		l.q[pair] += alpha * d
		l.gain += alpha * d / 8
	}
	return nil
}

func (l *differentialQ) choose() int32 {
	if l.uniform() < l.explore {
		return l.draw() // the walker's policy stays uniform
	}
	best, ties := l.here.first, 1.0
	for pair := best + 1; pair < l.here.end; pair++ {
		if l.q[pair] > l.q[best] {
			best, ties = pair, 1
		} else if l.q[pair] == l.q[best] {
			if ties++; l.uniform()*ties < 1 {
				best = pair
			}
		}
	}
	return best
}
