package models

import "math"

// addTrial returns the distribution of a count of successes after one more trial.
func addTrial(counts []float64, success float64) []float64 {
	after := make([]float64, len(counts)+1)
	for k, chance := range counts {
		after[k] += chance * (1 - success)
		after[k+1] += chance * success
	}
	return after
}

func binomial(trials int, success float64) []float64 {
	counts := []float64{1}
	for range trials {
		counts = addTrial(counts, success)
	}
	return counts
}

// largestPoissonMean keeps exp(−mean) clear of underflow.
const largestPoissonMean = 500

// poisson returns the chances of exactly k and of at least k, for k up to most.
func poisson(mean float64, most int) (exactly, atLeast []float64) {
	exactly = []float64{math.Exp(-mean)}
	for k := 1; k <= most || exactly[k-1] > 0; k++ {
		exactly = append(exactly, exactly[k-1]*mean/float64(k))
	}
	// Summing from the far end keeps the digits of a small tail.
	atLeast = make([]float64, len(exactly)+1)
	for k := len(exactly) - 1; k > 0; k-- {
		atLeast[k] = atLeast[k+1] + exactly[k]
	}
	atLeast[0] = 1
	return exactly[:most+1], atLeast[:most+1]
}
