package abi

// UpgradePtxgoInGoModForVersion2 is mentioned by every generated file, in a constant declaration. A release whose output needs
// more of the runtime adds the next such constant, so that building it against an older runtime fails with that name as the advice.
const UpgradePtxgoInGoModForVersion2 = true

// UpgradePtxgoInGoModForVersion1 stops the build of code of version 1, which has faults that no runtime can mend.
// That code needs a constant here, and the compiler's complaint quotes the type, whose tag is the advice.
var UpgradePtxgoInGoModForVersion1 struct {
	_ bool `fix:"run go generate, since this file is from an older ptxgo"`
}
