package container

import "fmt"

// A Variant says which GPUs the PTX for an architecture is meant for. A higher one may use more features.
type Variant uint8

// The variants.
const (
	Baseline Variant = iota // sm_100: that architecture and all later ones
	Family                  // sm_100f: its family
	Specific                // sm_100a: it alone
)

// Suffix returns the letter that v adds to the name of an architecture.
func (v Variant) Suffix() string {
	switch v {
	case Family:
		return "f"
	case Specific:
		return "a"
	}
	return ""
}

// ArchName returns a name such as sm_80 or sm_90a.
func ArchName(arch int, variant Variant) string { return fmt.Sprint("sm_", arch, variant.Suffix()) }
