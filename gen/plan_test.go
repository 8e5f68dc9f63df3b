package gen

import "testing"

func TestPlanSurvivesText(t *testing.T) {
	for want := range Lanes + 1 {
		text, _ := want.MarshalText()
		got := Lanes + 1
		if err := got.UnmarshalText(text); err != nil || got != want {
			t.Errorf("plan %d came back from %q as %d: %v", want, text, got, err)
		}
	}
}
