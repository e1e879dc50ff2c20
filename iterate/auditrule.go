package iterate

// The constants of the three updates, and the improvement error ε̄ that each allows:
//
//	          printed        corrected
//	greedy    2η/β           (1 − 1/m)·(the largest span of one state's Q)/β
//	softmax   ln(m)/β        W((m−1)/e)/β
//	mirror    ln(1/ω*)/β     ln(1/ω)/β
//
// η is the largest |Q_k| once centred. ω is the least probability that μ_k gives
// to Q_k's best action, from k = 0; the paper's ω* has the optimal action, from k = 1.

import (
	"math"
	"slices"
)

type ruleTerms struct {
	eta, greedyLoss           float64
	logOmega, logOmegaPrinted float64
	actions                   int
	// logPolicy replays mirror descent, whose probabilities underflow.
	logPolicy []float64
}

func newRuleTerms(policy []float64) ruleTerms {
	logs := make([]float64, len(policy))
	for c, p := range policy {
		logs[c] = math.Log(p)
	}
	return ruleTerms{logPolicy: logs}
}

// add takes in the values and policy from which round r's policy was made.
func (t *ruleTerms) add(a *Audit, r Round) {
	k := a.known
	t.eta = max(t.eta, span(a.q)/2)
	for s := range k.rows.States() {
		first, end := k.rows.ChoicesOf(s)
		q, logs := a.q[first:end], t.logPolicy[first:end]
		t.actions = max(t.actions, len(q))
		t.greedyLoss = max(t.greedyLoss, (1-1/float64(len(q)))*span(q))
		top, ofTop := slices.Max(q), math.Inf(-1)
		for i := range q {
			if q[i] == top {
				ofTop = max(ofTop, logs[i])
			}
		}
		if t.logOmega = min(t.logOmega, ofTop); r.K > 1 {
			t.logOmegaPrinted = min(t.logOmegaPrinted, logs[slices.Index(k.best[first:end], 1)])
		}
		advanceLogs(logs, a.policy[first:end], q, a.options)
	}
}

// advanceLogs turns one state's log-probabilities into those of the next policy.
func advanceLogs(logs, policy, q []float64, o AuditOptions) {
	const leastNormal = 0x1p-1000
	likeliest := slices.Index(policy, slices.Max(policy))
	// Where the policy has underflowed, its odds against the likeliest action
	// follow from the rule.
	before := logs[likeliest]
	for i, p := range policy {
		odds := o.Beta * (q[i] - q[likeliest])
		if o.Update == Mirror {
			odds += logs[i] - before
		}
		if logs[i] = math.Log(p); p < leastNormal && o.Update != Greedy && odds < math.Log(2*leastNormal/policy[likeliest]) {
			logs[i] = odds + math.Log(policy[likeliest])
		}
	}
}

// allowed returns ε̄, as corrected and as printed.
func (t *ruleTerms) allowed(update Update, beta float64) (corrected, printed float64) {
	switch {
	case beta == 0 || t.actions == 0:
		return math.NaN(), math.NaN()
	case update == Greedy:
		return t.greedyLoss / beta, 2 * t.eta / beta
	case update == Softmax:
		return softmaxLoss(t.actions) / beta, math.Log(float64(t.actions)) / beta
	}
	return (0 - t.logOmega) / beta, (0 - t.logOmegaPrinted) / beta
}
