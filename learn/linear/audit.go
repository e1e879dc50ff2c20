package linear

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// AuditFeatures describes the critic to an [iterate.Audit] of a model, which can
// then measure δ_0 and C. The info is that of the environment learned from.
func (o Options) AuditFeatures(ctx context.Context, info sim.Info, m *mdp.Model) (*iterate.Features, error) {
	features, err := o.Features.apply(info.Variables, info.Actions)
	if err != nil {
		return nil, err
	}
	// The function below can return no error, so meet any here.
	if err := features.eachState(ctx, m, func(_ int, s *situation) error { return s.describeState() }); err != nil {
		return nil, err
	}
	locate, err := features.locator(m)
	if err != nil {
		return nil, err
	}
	s := features.newSituation()
	of := func(state, action int, phi []float64) {
		if locate(state, s) != nil || s.describeState() != nil {
			phi[0] = math.NaN() // which the audit refuses
			return
		}
		for _, e := range s.state.entries {
			phi[e.index] += e.value
		}
		v, offset := s.actionFeatures(action)
		for _, e := range v.entries {
			phi[features.ofState.size+offset+e.index] += e.value
		}
	}
	return &iterate.Features{Count: features.size(), Of: of, Lambda: o.traceDecay(), Centred: features.actionSize}, nil
}
