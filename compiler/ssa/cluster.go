package ssa

// SharedSlot divides the shared window among the blocks of a cluster. A block has its own memory in the first
// slot, and that of rank r in slot r+1. Only a generic access, from ClusterWindow, reaches beyond the first.
const SharedSlot = 1 << 19

// ClusterRules is what a kernel declares about its clusters.
type ClusterRules struct {
	Required  [3]int // .reqnctapercluster, or zeros
	MaxBlocks int    // .maxclusterrank, or 0
	Explicit  bool   // .explicitcluster: a launch must have clusters
	AsBlocks  bool   // .blocksareclusters: a launch's grid counts clusters
}
