package cli

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/solve"
)

func addJSONFlag(cmd *cobra.Command, wanted *bool) {
	cmd.Flags().BoolVar(wanted, "json", false, "print one JSON object in place of text")
}

// answerJSON has the fields that solve and evaluate share.
type answerJSON struct {
	Status string `json:"status"`
	estimateJSON
	Discount  float64     `json:"discount,omitempty"`
	Reward    string      `json:"reward"`
	Minimized bool        `json:"minimized"`
	Start     []startJSON `json:"start"`
	Uniform   bool        `json:"uniform"`
	sizeJSON
	Seconds secondsJSON `json:"seconds"`
}

func (p *problem) answerJSON(status solve.Status, b solve.Bounds, reward string, minimized bool) answerJSON {
	return answerJSON{
		Status: status.String(), estimateJSON: p.estimateJSON(b.Interval), Discount: p.options.Discount,
		Reward: reward, Minimized: minimized, Start: startsJSON(p.model, p.startStates()), Uniform: b.Uniform(),
		sizeJSON: sizeOf(p.model), Seconds: p.seconds,
	}
}

// estimateJSON has a gain or a value, never both.
type estimateJSON struct {
	Gain  json.RawMessage `json:"gain,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
	intervalJSON
}

func (p *problem) estimateJSON(i mdp.Interval) estimateJSON {
	point := appendNumber(nil, midpoint(i))
	if p.discounted() {
		return estimateJSON{Value: point, intervalJSON: outward(i)}
	}
	return estimateJSON{Gain: point, intervalJSON: outward(i)}
}

// intervalJSON has null for an end that is not finite.
type intervalJSON struct {
	Lower json.RawMessage `json:"lower"`
	Upper json.RawMessage `json:"upper"`
}

// outward gives ends that are true as decimals, and so also when read as float64.
func outward(i mdp.Interval) (ends intervalJSON) {
	lower, upper := i.Text(allDigits)
	if json.Valid([]byte(lower)) {
		ends.Lower = json.RawMessage(lower)
	}
	if json.Valid([]byte(upper)) {
		ends.Upper = json.RawMessage(upper)
	}
	return ends
}

// numbers is an array with null for what is not finite.
type numbers []float64

func (values numbers) MarshalJSON() ([]byte, error) {
	if values == nil {
		return []byte("null"), nil
	}
	text := []byte{'['}
	for i, value := range values {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendNumber(text, value)
	}
	return append(text, ']'), nil
}

func appendNumber(text []byte, x float64) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, x, 'g', -1, 64)
}

type sizeJSON struct {
	States      int `json:"states"`
	Choices     int `json:"choices"`
	Transitions int `json:"transitions"`
}

func sizeOf(m *mdp.Model) sizeJSON { return sizeJSON{m.States(), m.Choices(), m.Transitions()} }

type secondsJSON struct {
	Load  float64 `json:"load"`
	Solve float64 `json:"solve"`
}

type startJSON struct {
	State       string  `json:"state"`
	Probability float64 `json:"probability"`
}

func startsJSON(m *mdp.Model, start []mdp.Start) []startJSON {
	named := make([]startJSON, len(start))
	for i, s := range start {
		named[i] = startJSON{m.StateName(s.State), s.Probability}
	}
	return named
}
