package cli

import "testing"

func FuzzParseLimit(f *testing.F) {
	for _, text := range []string{"energy<=0.3", " a b >= -1e3 ", "S[x<=3]>=0.5", "<=1", "a<=NaN", "a<=>=1", "a=1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, err := parseLimit(text)
		if err != nil {
			return
		}
		if again, err := parseLimit(l.String()); err != nil || again != l {
			t.Errorf("%q reads as %v, which reads as %v with the error %v", text, l, again, err)
		}
	})
}
