package search

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

var debug = os.Getenv("DBG") != ""
var t0 time.Time
var tunes = func() map[string]float64 {
	m := map[string]float64{}
	for _, kv := range strings.Split(os.Getenv("TUNE"), ",") {
		k, v, _ := strings.Cut(kv, "=")
		m[k], _ = strconv.ParseFloat(v, 64)
	}
	return m
}()

func (s *Search) tune(k string, d float64) float64 {
	if v, ok := tunes[k]; ok {
		return v
	}
	return d
}
func dbg(f string, a ...any) {
	if debug {
		fmt.Fprintf(os.Stderr, f, a...)
	}
}
func debugf(s *Search, width, allowed float64) {
	if debug {
		if s.Rounds == 1 {
			t0 = time.Now()
		}
		dbg("r%d m%d [%.8g %.8g] w %.2g/%.2g ch %d gained %.2g shift %.1g drag %.2g spread %.2g work %dM t %v\n", s.Rounds, s.method, s.Estimate.Lower, s.Estimate.Upper, width, allowed, s.last.changed, s.last.gained, s.shift, s.drag, s.last.spread, s.Work/1e6, time.Since(t0).Round(time.Millisecond))
	}
}
