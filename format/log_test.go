package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/mdp"
)

const (
	logHeader = "state,action,reward,next_state\n"
	cleanLog  = logHeader + "a,go,1.5,b\nb,go,0,a\na,go,2.5,b\nb,wait,-1,b\n"
	// cleanCounts has, for each choice, next×count=mean±variance.
	cleanCounts = "a go: b×2=2±0.25; a wait:; b go: a×1=0±0; b wait: b×1=-1±0; "
)

func parseLog(text string, opt LogOptions) (*Log, error) {
	return ReadLog(context.Background(), strings.NewReader(text), "log.csv", opt)
}

func spellLog(log *Log) string {
	var b strings.Builder
	for s := range log.Space.States() {
		for a := range log.Space.Actions(s) {
			choice := log.Space.Choice(s, a)
			fmt.Fprintf(&b, "%s %s:", log.Space.StateName(s), log.Space.ActionName(s, a))
			for _, o := range log.Tallies[choice] {
				fmt.Fprintf(&b, " %s×%d=%.6g±%.6g", log.Space.StateName(o.Next), o.Count, o.Reward, o.Variance)
			}
			if log.Support != nil && log.Support[choice] != nil {
				fmt.Fprint(&b, " in ", log.Support[choice])
			}
			b.WriteString("; ")
		}
	}
	return b.String()
}

func wantLog(t *testing.T, text string, opt LogOptions, want string) *Log {
	t.Helper()
	log, err := parseLog(text, opt)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if got := spellLog(log); got != want {
		t.Errorf("%q\ngives %s\nwant  %s", text, got, want)
	}
	return log
}

func TestLogsInEveryShapeCountAlike(t *testing.T) {
	var packed bytes.Buffer
	if err := pack(&packed, ".zst", func(w io.Writer) error { _, err := io.WriteString(w, cleanLog); return err }); err != nil {
		t.Fatal(err)
	}
	for text, unfinished := range map[string]int64{
		cleanLog: 0, packed.String(): 0,
		"\ufeffPlant 7\r\n\r\nNext State;Reward (EUR);Action;State\r\nb;1,5;go;a\r\na;0;go;b\r\n;;;\r\nb;2,5;go;a\r\nb;-1;wait;b\r\n": 0,
		"state,action,reward\na,go,1.5\nb,go,0\na,go,2.5\nb,wait,-1\nb,,\n":                                                           0,
		"step,obs,action,reward\n7,a,go,1.5\n8,b,go,0\n9,a,go,2.5\n10,b,wait,-1\n11,b,go,0\n":                                         1,
		"episode,state,action,reward\nx,a,go,1.5\ny,a,go,2.5\nx,b,go,0\ny,b,wait,-1\nx,a,go,1\ny,b,go,0\n":                            2,
		"state,action,reward,done\na,go,1.5,0\nb,go,0,False\na,go,1,True\na,go,2.5,\nb,wait,-1,0\nb,go,0,1\n":                         2,
	} {
		log := wantLog(t, text, LogOptions{}, cleanCounts)
		if log.Unfinished != unfinished || log.Rewards != (mdp.Interval{Lower: -1, Upper: 2.5}) || log.Reward != "reward" {
			t.Errorf("%q gives %+v", text, log)
		}
	}
}

func TestLogColumns(t *testing.T) {
	const text = "state,action,next_state,cost,profit,count,operator\n10,1,2.0,4,1,3,Ann\n10,1,2,0,1,1,Bo\n2,1,10,1,7,0,Cy\n"
	log := wantLog(t, text, LogOptions{}, "2 1:; 10 1: 2×3=4±0 2×1=0±0; ")
	if log.Reward != "cost" || fmt.Sprint(log.Ignored) != "[profit operator]" || log.Space.Start[0].State != 1 {
		t.Errorf("got %+v", log)
	}
	wantLog(t, text, LogOptions{Reward: "profit"}, "2 1:; 10 1: 2×3=1±0 2×1=1±0; ")
	wantLog(t, "state,action,next_state,cost,count\n0,0,0,4,3\n0,0,0,0,1\n", LogOptions{}, "0 0: 0×4=3±3; ")
}

func TestLogPointsOutLookalikes(t *testing.T) {
	if log := must(parseLog(cleanLog+"A,go.,0,a\n", LogOptions{})); fmt.Sprint(log.Lookalikes) != "[[a A] [go go.]]" {
		t.Errorf("got %q", log.Lookalikes)
	}
}

func TestLogActionsAndSupport(t *testing.T) {
	wantLog(t, cleanLog+"b,go,0,c\n", LogOptions{LoggedActions: true},
		"a go: b×2=2±0.25; b go: a×1=0±0 c×1=0±0; b wait: b×1=-1±0; c go:; c wait:; ")
	support := fileWith(t, "s.csv", "state,action,next_state,probability\na,go,b,0.5\na,go,a,0.5\na,jump,b,1\na,jump,a,0\n")
	wantLog(t, cleanLog, LogOptions{Support: support}, "a go: b×2=2±0.25 in [0 1]; a jump: in [1]; b go: a×1=0±0; b wait: b×1=-1±0; ")
	for _, row := range []string{"a,wait,0,a\n", "a,jump,0,a\n"} {
		_, err := parseLog(cleanLog+row, LogOptions{Support: support})
		wantError(t, err, `log.csv: line 6: state "a"…leads to "a"…s.csv does not allow`)
	}
	_, err := parseLog(cleanLog, LogOptions{Support: fileWith(t, "s.csv", "state,action,next_state\na,,b\n")})
	wantError(t, err, "s.csv: line 2: action is empty")
}

func TestLogFaults(t *testing.T) {
	for text, want := range map[string]string{
		logHeader:                                          "line 1…no transitions",
		"state,action,reward\na,go,1\n":                    "no transitions",
		"state,action,next_state\na,go,b\n":                "lacks reward (or cost)",
		cleanLog + "a,go,lots,b\n":                         "line 6: reward",
		cleanLog + "a,go,1,\n":                             "line 6: next_state is empty",
		cleanLog + "a,go,11,b\n":                           "line 6: reward is 11, outside the declared range",
		machine:                                            "longrun solve",
		"state,action,reward,duration\n":                   "discrete time only",
		"state,action,reward,nxt_state\n":                  "name it next_state",
		"state,action,reward,episod\n":                     "name it episode",
		"state,action,reward,count\n":                      "needs a next_state",
		"state,obs,action,reward\n":                        "mean the same",
		"state,action,reward\na,,\n":                       "line 2: action is empty",
		"step,state,action,reward\n2,a,go,1\n1,a,go,1\n":   "line 3: step is 1 after 2",
		"state,action,reward,done\na,go,1,maybe\n":         "true or false",
		"state,action,reward,next_state,count\na,b,1,a,-1": "whole number",
	} {
		_, err := parseLog(text, LogOptions{RewardRange: mdp.Interval{Lower: -10, Upper: 10}})
		wantError(t, err, want)
	}
	var wide strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&wide, "%d,%d,0,0\n", i, i)
	}
	if _, err := parseLog(logHeader+wide.String(), LogOptions{}); !errors.Is(err, mdp.ErrTooLarge) {
		t.Errorf("16 million pairs gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ReadLog(ctx, strings.NewReader(cleanLog), "log.csv", LogOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gave %v", err)
	}
}

func FuzzReadLog(f *testing.F) {
	f.Add(cleanLog, false)
	f.Add("episode;step;state;action;cost;done\n1;0;3.0;1;0,5;0\n1;1;3;-2;1;1\n2;0;4;1;2;\n2;1;5;;;\n", true)
	f.Add("state,action,next_state,cost,count\n0,0,1.0,4,3\n1,0,0,0,1\n", true)
	f.Fuzz(func(t *testing.T, text string, logged bool) {
		log, err := parseLog(text, LogOptions{LoggedActions: logged})
		if err != nil {
			return
		}
		d := log.Space.Data()
		d.RowStart = []int64{0}
		for _, tally := range log.Tallies {
			for _, o := range tally {
				if o.Count < 1 || o.Next >= log.Space.States() || !log.Rewards.Contains(o.Reward) || !(o.Variance >= 0) {
					t.Fatalf("the outcome %+v is impossible", o)
				}
			}
			d.Next, d.Weight, d.RowStart = append(d.Next, 0), append(d.Weight, 1), append(d.RowStart, int64(len(d.RowStart)))
		}
		if _, err := mdp.New(d); err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkReadLog(b *testing.B) {
	var text strings.Builder
	text.WriteString(logHeader)
	for i := range 1_000_000 {
		fmt.Fprintf(&text, "%d,%d,%d.5,%d\n", i%1000, i%3, i%7, (i+i%5)%1000)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		must(parseLog(text.String(), LogOptions{}))
	}
}

func ExampleReadLog() {
	const text = "state,action,cost\nok,run,0\nok,run,0\nbroken,fix,9\nok,run,0\n"
	log, _ := ReadLog(context.Background(), strings.NewReader(text), "log.csv", LogOptions{LoggedActions: true})
	for _, o := range log.Tallies[log.Space.Choice(0, 0)] {
		fmt.Println("running led to", log.Space.StateName(o.Next), o.Count, "time")
	}
	// Output:
	// running led to ok 1 time
	// running led to broken 1 time
}
