package format

import (
	"github.com/longrun-mdp/longrun/internal/npz"
	"github.com/longrun-mdp/longrun/mdp"
)

func writeArrays(w *npz.Writer, m *mdp.Model) error {
	npz.Write(w, stateStartKey, m.StateStart)
	npz.Write(w, rowStartKey, m.RowStart)
	npz.Write(w, nextKey, m.Next)
	if m.Time == mdp.Continuous {
		npz.Write(w, rateKey, m.Weight)
	} else {
		npz.Write(w, probabilityKey, m.Weight)
	}
	for i, r := range m.Rewards {
		if r.Choice != nil {
			npz.Write(w, heading{rewardRole, r.Name}.arrayKey(), r.Choice)
		}
		if r.Transition != nil {
			npz.Write(w, heading{jumpRole, r.Name}.arrayKey(), r.Transition)
		} else if r.Choice == nil {
			npz.Write(w, heading{rewardRole, r.Name}.arrayKey(), m.Expected(i))
		}
	}
	if m.Duration != nil {
		npz.Write(w, string(durationRole), m.Duration)
	}
	if state, certain := soleStart(m); !certain {
		start, err := startByState(m)
		if err != nil {
			return err
		}
		npz.Write(w, string(startRole), start)
	} else if state != 0 {
		w.Scalar(string(startRole), int64(state))
	}
	if m.StateNames != nil {
		w.Strings(stateNamesKey, m.StateNames)
	}
	if m.ActionOf != nil {
		w.Strings(actionNamesKey, m.ActionNames)
		npz.Write(w, actionOfKey, m.ActionOf)
	}
	for _, v := range m.Variables {
		npz.Write(w, heading{variableRole, v.Name}.arrayKey(), v.Values)
	}
	for _, l := range m.Labels {
		w.Bools(heading{labelRole, l.Name}.arrayKey(), l.Holds)
	}
	return w.Close()
}
