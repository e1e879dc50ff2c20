package cli

import (
	"fmt"
	"math"
	"strconv"

	"github.com/longrun-mdp/longrun/iterate"
)

// vacuousMark follows a bound that says nothing.
const vacuousMark = "*"

// A figure is a JSON number, or null if it is not finite.
type figure float64

func (x figure) MarshalJSON() ([]byte, error) { return appendNumber(nil, float64(x)), nil }

// figureText is short, for a table of many measurements.
func figureText(x float64) string {
	switch {
	case math.IsNaN(x):
		return "-"
	case math.IsInf(x, 1):
		return "inf"
	}
	return strconv.FormatFloat(x+0, 'g', 4, 64)
}

func boundText(b iterate.Bound) string {
	if b.Vacuous && !math.IsNaN(b.Value) {
		return figureText(b.Value) + vacuousMark
	}
	return figureText(b.Value)
}

type boundJSON struct {
	Value   figure `json:"value"`
	Vacuous bool   `json:"vacuous"`
}

func boundOf(b iterate.Bound) boundJSON { return boundJSON{figure(b.Value), b.Vacuous} }

// thinned returns about so many items: the first few, then ever fewer, and the last.
func thinned[T any](all []T, wanted int) []T {
	if len(all) <= wanted {
		return all
	}
	var kept []T
	for i, last := 0, 0; i < wanted; i++ {
		last = max(last+1, int(math.Round(math.Pow(float64(len(all)), float64(i)/float64(wanted-1)))))
		kept = append(kept, all[last-1])
	}
	return kept
}

var corollaryNames = map[iterate.Update]string{iterate.Greedy: "4.3", iterate.Softmax: "4.4", iterate.Mirror: "4.5"}

// summarizeAudit is describeAudit in two lines.
func summarizeAudit(out *page, r *iterate.Report) {
	out.row("regret", figureText(r.Last.Regret)+aside("lost while learning, against the optimal gain"))
	out.row("audit", fmt.Sprintf("the last exploring policy has a gap of %s, certified at most %s", figureText(r.Last.Gap), figureText(r.Last.Certificate.Value))+
		aside("--audit shows the paper's bounds"))
}

// describeAudit prints the bounds of a learner's run on a known model.
func describeAudit(out *page, r *iterate.Report) {
	corollary := "Cor " + corollaryNames[r.Update]
	out.row("round", "steps", "true gap", "eps", "delta", "Prop 4.2", corollary, "as printed", "rho recursion", "certificate")
	for _, round := range thinned(r.Rounds, 8) {
		out.row(strconv.Itoa(round.K), strconv.FormatInt(round.Steps, 10), figureText(round.Gap), figureText(round.Eps), figureText(round.Delta),
			boundText(round.Proposition), boundText(round.Corollary), boundText(round.Printed), boundText(round.Recursion), boundText(round.Certificate))
	}
	out.row(fmt.Sprintf("The gap is that of the policy run in the round. A bound marked %s exceeds the reward range, %s, and says nothing.", vacuousMark, figureText(r.RewardRange)))
	if !r.FollowsUpdate {
		out.row(fmt.Sprintf("%s does not apply: the policies did not come from the %v update with one beta.", corollary, r.Update))
	}
	out.gap()
	line := func(name, value, meaning string) { out.row(name, value+aside(meaning)) }
	line("Lemma 4.1", figureText(r.Last.X)+" <= "+boundText(r.Last.Lemma), "J* - min(TQ - Q) in the last round, and its bound")
	line("gamma_Q", figureText(r.GammaQ), "least long-run share of a state and action, over the policies run")
	line("rho", figureText(r.Rho), "least ratio of a state's share to its share under the optimum")
	line("c0", figureText(r.C0), "error of the first values")
	line("eta", figureText(r.Eta), "largest centred action value")
	if r.Update == iterate.Mirror {
		line("ln omega", figureText(r.LogOmega), "least log-probability of the best-valued action; as printed "+figureText(r.LogOmegaPrinted))
	}
	line("eps allowed", figureText(r.EpsBar), fmt.Sprintf("by the %v update; as printed %s; largest measured %s", r.Update, figureText(r.EpsBarPrinted), figureText(r.Eps)))
	line("delta_0", figureText(r.Delta0), "error of the TD fixed point, largest of "+count(r.CriticRounds, "round"))
	line("C", figureText(r.CEstimate), "an estimate from this run; with it and delta_0, "+corollary+" is "+boundText(r.Expected))
	line("regret", figureText(r.Last.Regret), "steps times the optimal gain, against what was earned")
	line("pseudo-regret", figureText(r.Last.PseudoRegret),
		"at most "+boundText(r.RegretBound)+" by "+corollary+", and "+boundText(r.RegretRecursion)+" by the rho recursion")
}

type auditRoundJSON struct {
	Round        int       `json:"round"`
	Steps        int64     `json:"steps"`
	Gain         figure    `json:"gain"`
	Gap          figure    `json:"gap"`
	Eps          figure    `json:"eps"`
	Shortfall    figure    `json:"shortfall"`
	Delta        figure    `json:"delta"`
	X            figure    `json:"x"`
	GammaQ       figure    `json:"gamma_q"`
	Rho          figure    `json:"rho"`
	Regret       figure    `json:"regret"`
	PseudoRegret figure    `json:"pseudo_regret"`
	Lemma        boundJSON `json:"lemma_4_1"`
	Proposition  boundJSON `json:"proposition_4_2"`
	Corollary    boundJSON `json:"corollary"`
	Printed      boundJSON `json:"corollary_printed"`
	Recursion    boundJSON `json:"rho_recursion"`
	Certificate  boundJSON `json:"certificate"`
}

type auditJSON struct {
	Update          string           `json:"update"`
	Beta            figure           `json:"beta"`
	Corollary       string           `json:"corollary"`
	FollowsUpdate   bool             `json:"follows_update"`
	Optimum         figure           `json:"optimum"`
	RewardRange     figure           `json:"reward_range"`
	GammaQ          figure           `json:"gamma_q"`
	Rho             figure           `json:"rho"`
	C0              figure           `json:"c0"`
	Eta             figure           `json:"eta"`
	LogOmega        figure           `json:"log_omega"`
	LogOmegaPrinted figure           `json:"log_omega_printed"`
	EpsBar          figure           `json:"eps_bar"`
	EpsBarPrinted   figure           `json:"eps_bar_printed"`
	Eps             figure           `json:"eps"`
	Delta           figure           `json:"delta"`
	Delta0          figure           `json:"delta_0"`
	CEstimate       figure           `json:"c_estimate"`
	C5Estimate      figure           `json:"c5_estimate"`
	Expected        boundJSON        `json:"corollary_estimate"`
	Regret          figure           `json:"regret"`
	PseudoRegret    figure           `json:"pseudo_regret"`
	RegretBound     boundJSON        `json:"pseudo_regret_bound"`
	RegretRecursion boundJSON        `json:"pseudo_regret_recursion"`
	RoundCount      int              `json:"round_count"`
	Rounds          []auditRoundJSON `json:"rounds"`
}

// auditFields is a report as JSON, with at most 1,000 of its rounds, or nil for none.
func auditFields(r *iterate.Report) *auditJSON {
	if r == nil || len(r.Rounds) == 0 {
		return nil
	}
	var rounds []auditRoundJSON
	for _, k := range thinned(r.Rounds, 1000) {
		rounds = append(rounds, auditRoundJSON{
			k.K, k.Steps, figure(k.Gain), figure(k.Gap), figure(k.Eps), figure(k.Shortfall), figure(k.Delta), figure(k.X),
			figure(k.GammaQ), figure(k.Rho), figure(k.Regret), figure(k.PseudoRegret), boundOf(k.Lemma), boundOf(k.Proposition),
			boundOf(k.Corollary), boundOf(k.Printed), boundOf(k.Recursion), boundOf(k.Certificate),
		})
	}
	return &auditJSON{
		Update: r.Update.String(), Beta: figure(r.Beta), Corollary: corollaryNames[r.Update], FollowsUpdate: r.FollowsUpdate,
		Optimum: figure(r.Optimum), RewardRange: figure(r.RewardRange), GammaQ: figure(r.GammaQ), Rho: figure(r.Rho),
		C0: figure(r.C0), Eta: figure(r.Eta), LogOmega: figure(r.LogOmega), LogOmegaPrinted: figure(r.LogOmegaPrinted),
		EpsBar: figure(r.EpsBar), EpsBarPrinted: figure(r.EpsBarPrinted), Eps: figure(r.Eps), Delta: figure(r.Delta),
		Delta0: figure(r.Delta0), CEstimate: figure(r.CEstimate), C5Estimate: figure(r.C5), Expected: boundOf(r.Expected),
		Regret: figure(r.Last.Regret), PseudoRegret: figure(r.Last.PseudoRegret),
		RegretBound: boundOf(r.RegretBound), RegretRecursion: boundOf(r.RegretRecursion),
		RoundCount: len(r.Rounds), Rounds: rounds,
	}
}
