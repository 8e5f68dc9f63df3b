package cpu

import "testing"

func TestGODEBUG(t *testing.T) {
	const v3 = "cpu.sse3=on,cpu.ssse3=on,cpu.sse41=on,cpu.sse42=on,cpu.popcnt=on,cpu.avx=on,cpu.avx2=on,cpu.bmi1=on,cpu.bmi2=on,cpu.fma=on"
	for godebug, want := range map[string]Features{
		"":                           AVX2 | AVX512,
		"gctrace=1,cpu.aes=off":      AVX2 | AVX512,
		"cpu.avx512f=off":            AVX2,
		"gctrace=1,cpu.avx512vl=off": AVX2,
		"cpu.avx2=off":               None,
		"cpu.fma=off":                None,
		"cpu.all=off":                None,
		"cpu.avx2=off,cpu.avx2=on":   AVX2 | AVX512,
		"cpu.avx2=off,cpu.all=on":    AVX2 | AVX512,
		"cpu.avx2=off,cpu.avx2=1":    None,
		"cpu.avx2,avx2=off":          AVX2 | AVX512,
		"cpu.all=off,cpu.avx2=on":    None,
		"cpu.all=off," + v3:          AVX2,
	} {
		t.Setenv("GODEBUG", godebug)
		if got := (AVX2 | AVX512) &^ disabled(godebug); got != want || Usable()&(AVX2|AVX512) != want&supported() {
			t.Errorf("GODEBUG=%s allows %b and gives %b, want %b", godebug, got, Usable(), want)
		}
	}
}

func TestNEONCanBeTurnedOff(t *testing.T) {
	for godebug, want := range map[string]bool{"": false, "cpu.avx2=off": false, "cpu.asimd=off": true, "cpu.all=off": true} {
		if got := disabled(godebug).Has(NEON); got != want {
			t.Errorf("GODEBUG=%s: NEON is off = %t, want %t", godebug, got, want)
		}
	}
}
