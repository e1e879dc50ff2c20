package plan

import (
	"math"

	"github.com/longrun-mdp/longrun/mdp"
)

// fitExponents regresses ln samples on ln(1/ε) and ln(mixing time), run by run.
func fitExponents(points []ScalingPoint) (accuracy, mixing Exponent) {
	var xs, zs, ys []float64
	for _, p := range points {
		for _, samples := range p.Samples {
			xs, zs, ys = append(xs, -math.Log(p.Epsilon)), append(zs, math.Log(p.MixingTime)), append(ys, math.Log(float64(samples)))
		}
	}
	xx, zz, xz := coSpread(xs, xs), coSpread(zs, zs), coSpread(xs, zs)
	xy, zy, determinant := coSpread(xs, ys), coSpread(zs, ys), xx*zz-xz*xz
	a, b := (zz*xy-xz*zy)/determinant, (xx*zy-xz*xy)/determinant
	freedom := float64(len(ys) - 3)
	noise := max(coSpread(ys, ys)-a*xy-b*zy, 0) / freedom
	exponent := func(fitted, otherSpread float64) Exponent {
		margin := student975(freedom) * math.Sqrt(noise*otherSpread/determinant)
		return Exponent{Fitted: fitted, Interval: mdp.Interval{Lower: fitted - margin, Upper: fitted + margin}}
	}
	return exponent(a, zz), exponent(b, xx)
}

// coSpread sums the products of the distances from the two means.
func coSpread(xs, ys []float64) (sum float64) {
	var meanX, meanY float64
	for i := range xs {
		meanX, meanY = meanX+xs[i]/float64(len(xs)), meanY+ys[i]/float64(len(xs))
	}
	for i := range xs {
		sum += (xs[i] - meanX) * (ys[i] - meanY)
	}
	return sum
}

// student975 is Fisher's series for the quantile, within 0.1% from five degrees on.
func student975(freedom float64) float64 {
	return 1.959964 + (2.372272+(2.822499+2.555850/freedom)/freedom)/freedom
}
