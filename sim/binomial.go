package sim

// Binomial draws in constant expected time. A small mean is drawn by inverting
// the distribution function, a large one by Hörmann's transformed rejection with
// a squeeze (BTRS). Neither approximates the law, beyond rounding.

import "math"

// binomial counts the successes in n trials at odds of success to failure.
// Odds, unlike one probability, keep a tiny chance accurate on either side.
func (g *generator) binomial(n int64, success, failure float64) int64 {
	if success > failure {
		return n - g.binomial(n, failure, success)
	}
	const leastMeanForRejection = 10
	p := success / (success + failure)
	if float64(n)*p < leastMeanForRejection {
		return int64(g.binomialByInversion(float64(n), p))
	}
	return int64(g.binomialByRejection(float64(n), p))
}

func (g *generator) binomialByInversion(n, p float64) float64 {
	none, odds := math.Exp(n*math.Log1p(-p)), p/(1-p)
	for { // again only if rounding left the masses short of the draw
		left := g.uniform()
		for k, mass := 0.0, none; mass > 0; k++ {
			if left -= mass; left <= 0 {
				return k
			}
			mass *= odds * (n - k) / (k + 1)
		}
	}
}

func (g *generator) binomialByRejection(n, p float64) float64 {
	deviation := math.Sqrt(n * p * (1 - p))
	b := 1.15 + 2.53*deviation
	a := -0.0873 + 0.0248*b + 0.01*p
	squeeze, scale := 0.92-4.2/b, (2.83+5.1/b)*deviation
	mode := math.Floor((n + 1) * p)
	for {
		u, v := g.uniform()-0.5, g.uniform()
		edge := 0.5 - math.Abs(u)
		k := math.Floor((2*a/edge+b)*u + n*p + 0.5)
		if k < 0 || k > n {
			continue
		}
		if edge >= 0.07 && v <= squeeze {
			return k
		}
		logMassOverMode := logFactorialRatio(mode, k) + logFactorialRatio(n-mode, n-k) + (k-mode)*math.Log(p/(1-p))
		if math.Log(v*scale/(a/(edge*edge)+b)) <= logMassOverMode {
			return k
		}
	}
}

// logFactorialRatio is log(a!/b!), without the cancellation of two huge logarithms.
func logFactorialRatio(a, b float64) float64 {
	return (a+0.5)*math.Log1p((a-b)/(b+1)) + (a-b)*(math.Log(b+1)-1) + stirlingError(a) - stirlingError(b)
}

// stirlingError is log k! less its approximation by Stirling's formula at k+1.
func stirlingError(k float64) float64 {
	x := k + 1
	if x < 40 {
		exact, _ := math.Lgamma(x)
		return exact - ((x-0.5)*math.Log(x) - x + math.Log(2*math.Pi)/2)
	}
	return (1.0/12 - (1.0/360-1.0/1260/(x*x))/(x*x)) / x
}
