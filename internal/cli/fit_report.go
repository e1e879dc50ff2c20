package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/longrun-mdp/longrun/plan"
)

// The most pairs that the text, and that JSON, lists.
const fewPairs, manyPairs = 5, 1000

func firstNames(n int, name func(int) string) string {
	var parts []string
	for i := range min(n, fewPairs) {
		parts = append(parts, name(i))
	}
	if n > fewPairs {
		parts = append(parts, "...")
	}
	return strings.Join(parts, ", ")
}

func (f *fitting) someStates(states []int) string {
	return count(len(states), "state") + " (" + firstNames(len(states), func(i int) string { return f.model.StateName(states[i]) }) + ")"
}

func (f *fitting) pairNames(choice int) (state, action string) {
	s := sort.Search(f.model.States(), func(s int) bool { return f.model.StateStart[s+1] > int64(choice) })
	return f.model.StateName(s), f.model.ActionName(s, choice-f.model.Choice(s, 0))
}

func (f *fitting) shareText(samples int64) string {
	return fmt.Sprintf("%s (%.2g%%)", count(int(samples), "transition"), 100*float64(samples)/float64(f.Samples))
}

// assumptions lists what must be true for the intervals to hold.
func (f *fitting) assumptions() []string {
	actions := "no state has an action that the log never names"
	if f.reading.LoggedActions {
		actions = "a state has only the actions that the log shows in it"
	}
	list := []string{
		"what follows a step depends on its state and action alone, by a law that does not change",
		"no row was kept or lost because of its outcome (the actions may have been picked from the past in any way)",
		"there is no state that the log never shows, and " + actions,
	}
	if f.log.Support != nil {
		list[2] += ", beyond those in " + f.reading.Support
		list = append(list, "the states in "+f.reading.Support+" have only the actions and transitions there")
	}
	rewards := fmt.Sprintf("every %s is %v", f.log.Reward, span{Min: f.info.RewardRange.Lower, Max: f.info.RewardRange.Upper})
	if !f.rangeDeclared() {
		rewards += ": this is only the range in the log, and without it nothing is proved (declare it with --reward-range)"
	}
	if list = append(list, rewards); f.fitOptions.FixedRewards {
		list = append(list, "the state and action alone decide the "+f.log.Reward)
	}
	return list
}

// caveats lists where the answer rests on less than the whole log, or on a guess.
func (f *fitting) caveats() (list []string) {
	for _, names := range f.log.Lookalikes {
		list = append(list, fmt.Sprintf("%q and %q look alike but are counted apart; if they are one, spell them alike", names[0], names[1]))
	}
	if ends := f.PlugIn.DeadEnds; len(ends) > 0 {
		list = append(list, fmt.Sprintf("the log shows no way to go on for ever from %s, so the policy there is a guess; the estimates leave out the %s into them, which misleads if they are ends or traps",
			f.someStates(ends), f.shareText(f.PlugIn.Dropped)))
	}
	if f.SeenOnce > 0 && f.log.Support == nil {
		list = append(list, "the log leaves "+count(f.SeenOnce, "state")+" only once, so there may well be states that it never shows; the intervals assume that there are none")
	}
	if f.log.Unfinished > 1 {
		list = append(list, fmt.Sprintf("%d rows end an episode and are left out, as they have no next state; that misleads if episodes end because of where they got to", f.log.Unfinished))
	}
	if f.PlugIn.StartMatters {
		list = append(list, "in the log some states never lead to others, so the estimates depend on the start; they are from the first state")
	}
	if f.All == nil {
		list = append(list, "every "+f.log.Reward+" in the log is the same, so an interval needs --reward-range LO,HI")
	}
	return list
}

func estimateText(x float64) string {
	if math.IsNaN(x) {
		return "unknown"
	}
	return numberText(x)
}

func (f *fitting) describe(out *page) {
	m := f.model
	size := fmt.Sprintf("%s, %s, %d of %s seen", count(int(f.Samples), "transition"), count(m.States(), "state"), m.Choices()-len(f.Unseen), count(m.Choices(), "pair"))
	if f.log.Trajectory {
		size += aside("read as consecutive steps")
	}
	out.row("log", size)
	out.row("estimate", estimateText(f.Estimate)+aside("this policy's average "+f.log.Reward+" per step, at the log's frequencies; not proved"))
	out.row("plug-in", estimateText(f.PlugIn.Gain)+aside("the "+superlative(f.info.Minimize)+" of any policy at those frequencies; it tends to flatter"))
	bound := func(name string, b *plan.FitBound, meaning string) {
		if b != nil {
			out.row(name, intervalText(b.Interval)+aside(meaning))
		}
	}
	bound("interval", f.All, "this policy, and the best of all actions")
	bound("well sampled", f.WellSampled, fmt.Sprintf("this policy, and the best of only the actions with %d samples, or half as many as any in their state", f.fitOptions.MinSamples))
	bound("confined", f.Confined, fmt.Sprintf("as if the system never entered %s, as %s did; not a bound on the real gain", f.someStates(f.Thin), f.shareText(f.Escapes)))
	if f.Status != plan.Done {
		out.row("status", f.Status.String())
	}
	for _, caveat := range f.caveats() {
		out.row("caution", caveat)
	}
	out.gap()
	f.describePolicy(out)
	if f.All != nil {
		f.describeWanted(out)
		out.gap()
		out.row(fmt.Sprintf("Each interval holds with probability %v only if", 1-f.fitOptions.Delta))
		for _, assumption := range f.assumptions() {
			out.row("- " + assumption)
		}
	}
}

func (f *fitting) describePolicy(out *page) {
	m, shown := f.model, firstStates(f.model)
	columns := 3
	if !slices.Equal(f.Policy.Action, f.PlugIn.Policy.Action) {
		columns++
	}
	out.row([]string{"state", "action", "samples", "plug-in action"}[:columns]...)
	for _, s := range shown {
		action := int(f.Policy.Action[s])
		samples := strconv.FormatInt(f.counts.Samples(m.Choice(s, action)), 10)
		out.row([]string{m.StateName(s), m.ActionName(s, action), samples, m.ActionName(s, int(f.PlugIn.Policy.Action[s]))}[:columns]...)
	}
	f.mentionRest(out, "first", len(shown))
}

func (f *fitting) describeWanted(out *page) {
	bound, name := f.All, "the interval"
	if len(f.Unseen) > 0 {
		out.gap()
		out.row(fmt.Sprintf("Never taken, so perhaps the best: %s (%s).", count(len(f.Unseen), "pair"), firstNames(len(f.Unseen), func(i int) string {
			state, action := f.pairNames(f.Unseen[i])
			return action + " in " + state
		})))
		out.row("Try them or, if they do not exist, say so with --actions logged or --support FILE.")
		if f.WellSampled != nil {
			bound, name = f.WellSampled, "the well-sampled interval"
		}
	}
	out.gap()
	out.row("More data would narrow " + name + " most at:")
	out.row("state", "action", "samples", "share of the width")
	for _, w := range bound.Wanted[:min(len(bound.Wanted), fewPairs)] {
		state, action := f.pairNames(w.Choice)
		out.row(state, action, strconv.FormatInt(f.counts.Samples(w.Choice), 10), fmt.Sprintf("%.0f%%", 100*w.Share))
	}
}

type pairJSON struct {
	State   string  `json:"state"`
	Action  string  `json:"action"`
	Samples int64   `json:"samples"`
	Share   float64 `json:"share,omitempty"`
}

func (f *fitting) pairJSON(choice int, share float64) pairJSON {
	state, action := f.pairNames(choice)
	return pairJSON{state, action, f.counts.Samples(choice), share}
}

func (f *fitting) policyJSON(actions []int32) (pairs []pairJSON) {
	for s := 0; s < len(actions) && len(actions) <= largestJSONPolicy; s++ {
		pairs = append(pairs, f.pairJSON(f.model.Choice(s, int(actions[s])), 0))
	}
	return pairs
}

func (f *fitting) statesJSON(states []int) []string {
	names := make([]string, len(states))
	for i, s := range states {
		names[i] = f.model.StateName(s)
	}
	return names
}

type fitBoundJSON struct {
	intervalJSON
	Wanted []pairJSON `json:"wanted"`
	// Only a confined interval has these.
	Avoids  []string `json:"avoids,omitempty"`
	Dropped int64    `json:"dropped,omitempty"`
}

func (f *fitting) boundJSON(b *plan.FitBound) *fitBoundJSON {
	if b == nil {
		return nil
	}
	bound := &fitBoundJSON{intervalJSON: outward(b.Interval), Wanted: []pairJSON{}}
	for _, w := range b.Wanted[:min(len(b.Wanted), manyPairs)] {
		bound.Wanted = append(bound.Wanted, f.pairJSON(w.Choice, w.Share))
	}
	if b == f.Confined {
		bound.Avoids, bound.Dropped = f.statesJSON(f.Thin), f.Escapes
	}
	return bound
}

type plugInJSON struct {
	Gain     json.RawMessage `json:"gain"`
	DeadEnds []string        `json:"dead_ends"`
	Dropped  int64           `json:"dropped"`
	Policy   []pairJSON      `json:"policy,omitempty"`
}

func (f *fitting) fields() any {
	size, unseen := sizeJSON{States: f.model.States(), Choices: f.model.Choices()}, []pairJSON{}
	for choice := range size.Choices {
		size.Transitions += len(f.counts.Row(choice))
	}
	for _, choice := range f.Unseen[:min(len(f.Unseen), manyPairs)] {
		unseen = append(unseen, f.pairJSON(choice, 0))
	}
	return struct {
		Status string          `json:"status"`
		Gain   json.RawMessage `json:"gain"`
		*fitBoundJSON
		WellSampled *fitBoundJSON `json:"well_sampled"`
		Confined    *fitBoundJSON `json:"confined"`
		PlugIn      plugInJSON    `json:"plugin"`
		sizeJSON
		Samples       int64       `json:"samples"`
		UnseenPairs   int         `json:"unseen_pairs"`
		Unseen        []pairJSON  `json:"unseen"`
		Method        string      `json:"method"`
		Delta         float64     `json:"delta"`
		MinSamples    int64       `json:"min_samples"`
		Reward        string      `json:"reward"`
		Minimized     bool        `json:"minimized"`
		RewardRange   [2]float64  `json:"reward_range"`
		RangeDeclared bool        `json:"reward_range_declared"`
		Assumptions   []string    `json:"assumptions"`
		Cautions      []string    `json:"cautions,omitempty"`
		Policy        []pairJSON  `json:"policy,omitempty"`
		Seconds       secondsJSON `json:"seconds"`
	}{
		f.Status.String(), finiteJSON(f.Estimate), cmp.Or(f.boundJSON(f.All), &fitBoundJSON{}), f.boundJSON(f.WellSampled), f.boundJSON(f.Confined),
		plugInJSON{finiteJSON(f.PlugIn.Gain), f.statesJSON(f.PlugIn.DeadEnds), f.PlugIn.Dropped, f.policyJSON(f.PlugIn.Policy.Action)},
		size, f.Samples, len(f.Unseen), unseen, f.choice, f.fitOptions.Delta, f.fitOptions.MinSamples,
		f.log.Reward, f.info.Minimize, [2]float64{f.info.RewardRange.Lower, f.info.RewardRange.Upper}, f.rangeDeclared(),
		f.assumptions(), f.caveats(), f.policyJSON(f.Policy.Action), f.seconds,
	}
}
