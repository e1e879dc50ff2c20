package sim

// The messages of the protocol, which docs/protocol.md describes. Each is one
// JSON object on one line.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// ProtocolVersion is the version that a [Program] must speak.
const ProtocolVersion = 1

// A name is a state or an action as the program spells it: text, or a whole
// number. The two are the same name if they read the same.
type name struct {
	text    string
	numeric bool
}

func numeral(n int) name { return name{strconv.Itoa(n), true} }

func (n *name) UnmarshalJSON(text []byte) error {
	if text[0] == '"' && len(text) > len(`""`) {
		return json.Unmarshal(text, &n.text)
	}
	if len(bytes.Trim(text, "-0123456789")) > 0 {
		return fmt.Errorf("%s is not a name; a state or action is a non-empty string or a whole number", excerpt(text))
	}
	*n = name{string(text), true}
	return nil
}

func (n name) MarshalJSON() ([]byte, error) {
	if n.numeric {
		return []byte(n.text), nil
	}
	return json.Marshal(n.text)
}

// names is a list of names, or a count that stands for 0, 1, 2 and so on.
type names struct {
	list  []name
	count int
	given bool
}

func (n *names) UnmarshalJSON(text []byte) (err error) {
	switch {
	case string(text) == "null":
		return nil
	case text[0] == '[':
		err = json.Unmarshal(text, &n.list)
		n.count = len(n.list)
	default:
		if n.count, err = strconv.Atoi(string(text)); err != nil {
			return fmt.Errorf("%s is neither a list of names nor a count", excerpt(text))
		}
	}
	if err == nil && (n.count < 1 || n.count > MaxProgramSize) {
		return fmt.Errorf("a list of states or actions has %d entries; it must have 1 to %d", n.count, MaxProgramSize)
	}
	n.given = true
	return err
}

func (n *names) at(i int) name {
	if n.list == nil {
		return numeral(i)
	}
	return n.list[i]
}

// A number is finite. A plain float64 would read null, which is how some
// languages write NaN, as zero.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return fmt.Errorf("%s stands where a finite number belongs", excerpt(text))
	}
	*n = number(x)
	return nil
}

func (n number) wholeWithin(lo, hi float64) bool {
	x := float64(n)
	return x == math.Trunc(x) && lo <= x && x <= hi
}

type handshake struct {
	Protocol        int        `json:"protocol"`
	States          names      `json:"states"`
	Actions         names      `json:"actions"`
	StateActions    []names    `json:"state_actions"`
	Start           *name      `json:"start"`
	RewardRange     []number   `json:"reward_range"`
	Minimize        bool       `json:"minimize"`
	ExpectedRewards [][]number `json:"expected_rewards"`
	Variables       []struct {
		Name   string   `json:"name"`
		Range  []number `json:"range"`
		Values []number `json:"values"`
	} `json:"variables"`
	Batch *number `json:"batch"`
}

type resetMessage struct {
	Op    string `json:"op"`
	Seed  uint64 `json:"seed"`
	State *name  `json:"state,omitempty"`
}

type stepMessage struct {
	Op     string `json:"op"`
	Action name   `json:"action"`
}

// An observation answers a reset or a step.
type observation struct {
	State     *name    `json:"state"`
	Reward    *number  `json:"reward"`
	Actions   names    `json:"actions"`
	Variables []number `json:"variables"`
}

type sampleMessage struct {
	Op       string        `json:"op"`
	Requests []wireRequest `json:"requests"`
}

type wireRequest struct {
	State  name   `json:"state"`
	Action name   `json:"action"`
	Count  int64  `json:"count"`
	Seed   uint64 `json:"seed"`
}

type sampleReply struct {
	Results []wireTally `json:"results"`
}

type wireTally struct {
	Next     []name   `json:"next"`
	Count    []number `json:"count"`
	Reward   []number `json:"reward"`
	Variance []number `json:"variance"`
}

// wireSeed draws a seed that survives languages whose only numbers are doubles.
func wireSeed(g *generator) uint64 { return g.Uint64() >> 11 }

var notFinite = regexp.MustCompile(`(?i)[:,\[]\s*-?(nan|inf|infinity)\s*[,\]}]`)

// decode reads a line into a message, or says what is wrong with it.
func decode(line []byte, message any) error {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(message)
	object := bytes.HasPrefix(line, []byte("{"))
	if err == nil && object && decoder.InputOffset() == int64(len(line)) {
		return nil
	}
	if !object || !json.Valid(line) {
		if object && notFinite.Match(line) {
			return fmt.Errorf("it sent %s; every number must be finite", excerpt(line))
		}
		return fmt.Errorf("it sent %s, which is not a JSON object on one line; print anything but replies to standard error", excerpt(line))
	}
	var common struct {
		Error    *string `json:"error"`
		Protocol *int    `json:"protocol"`
	}
	if json.Unmarshal(line, &common) == nil {
		if common.Error != nil {
			return fmt.Errorf("it reports: %.2000s", *common.Error)
		}
		if common.Protocol != nil && *common.Protocol != ProtocolVersion {
			return wrongVersion(*common.Protocol)
		}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q has a JSON %s where %s belongs", wrong.Field, wrong.Value, kindText[wrong.Type.Kind()])
	}
	return fmt.Errorf("it sent %s: %.300s", excerpt(line), strings.TrimPrefix(err.Error(), "json: "))
}

var kindText = map[reflect.Kind]string{
	reflect.Slice: "a list", reflect.Struct: "an object", reflect.String: "a string",
	reflect.Bool: "true or false", reflect.Int: "a whole number",
}

func wrongVersion(version int) error {
	if version == 0 {
		return fmt.Errorf(`its first line must be the handshake, with "protocol": %d`, ProtocolVersion)
	}
	return fmt.Errorf("it speaks protocol %d, and this longrun speaks %d; update the older of the two", version, ProtocolVersion)
}

// excerpt quotes the start of a program's text.
func excerpt(text []byte) string {
	const most = 120
	if len(text) > most {
		return fmt.Sprintf("%#q...", strings.ToValidUTF8(string(text[:most]), "?"))
	}
	return fmt.Sprintf("%#q", text)
}
