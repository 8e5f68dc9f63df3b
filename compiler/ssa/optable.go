package ssa

// Trait is a set of facts about an operation, which every pass reads from one table.
type Trait uint16

// The traits.
const (
	Floating       Trait = 1 << iota // belongs to no block
	Arithmetic                       // a function of its operands' bits, lane by lane, that Eval can fold
	Commutative                      // its first two operands may be swapped
	Rounds                           // Int is a Rounding
	Compares                         // gives a Pred for each lane
	Converts                         // its operand's type differs from its own
	Shifts                           // its second operand is a count, which need not have its type
	SeesSubnormals                   // a CPU that flushes subnormals may give another result
	Reads                            // depends on memory, so it stays in order with whatever Writes
	Writes                           // changes memory, or makes other threads' changes visible
	SideEffect                       // it may fault or be seen, so it is never deleted, speculated or moved
	SyncsWarp                        // waits for other lanes
	SyncsBlock                       // waits for any other threads

	effect = Reads | Writes | SideEffect
)

const variadic = -1

type opInfo struct {
	name   string
	args   int
	traits Trait
	levels levels
}

var opTable = [opCount]opInfo{
	OpInvalid: {"invalid", 0, 0, 0},
	OpConst:   {"const", 0, Floating, anywhere},
	OpArg:     {"arg", 0, Floating, anywhere},
	OpUndef:   {"undef", 0, Floating, inVectors},
	OpSetting: {"setting", 0, Floating, inVectors},
	OpPhi:     {"phi", variadic, 0, anywhere},
	OpCopy:    {"copy", 1, 0, anywhere},
	OpExtract: {"extract", 1, 0, anywhere},

	OpAdd:          {"add", 2, Arithmetic | Commutative, anywhere},
	OpSub:          {"sub", 2, Arithmetic, anywhere},
	OpMul:          {"mul", 2, Arithmetic | Commutative, anywhere},
	OpMulHiS:       {"mulhi.s", 2, Arithmetic | Commutative, anywhere},
	OpMulHiU:       {"mulhi.u", 2, Arithmetic | Commutative, anywhere},
	OpDivS:         {"div.s", 2, Arithmetic, anywhere},
	OpDivU:         {"div.u", 2, Arithmetic, anywhere},
	OpRemS:         {"rem.s", 2, Arithmetic, anywhere},
	OpRemU:         {"rem.u", 2, Arithmetic, anywhere},
	OpMinS:         {"min.s", 2, Arithmetic | Commutative, anywhere},
	OpMinU:         {"min.u", 2, Arithmetic | Commutative, anywhere},
	OpMaxS:         {"max.s", 2, Arithmetic | Commutative, anywhere},
	OpMaxU:         {"max.u", 2, Arithmetic | Commutative, anywhere},
	OpAnd:          {"and", 2, Arithmetic | Commutative, anywhere},
	OpOr:           {"or", 2, Arithmetic | Commutative, anywhere},
	OpXor:          {"xor", 2, Arithmetic | Commutative, anywhere},
	OpNot:          {"not", 1, Arithmetic, anywhere},
	OpShl:          {"shl", 2, Arithmetic | Shifts, anywhere},
	OpShrS:         {"shr.s", 2, Arithmetic | Shifts, anywhere},
	OpShrU:         {"shr.u", 2, Arithmetic | Shifts, anywhere},
	OpPopCount:     {"popcount", 1, Arithmetic, anywhere},
	OpLeadingZeros: {"leadingzeros", 1, Arithmetic, anywhere},
	OpDotS:         {"dot.s", 3, Arithmetic | Commutative, anywhere},
	OpDotU:         {"dot.u", 3, Arithmetic | Commutative, anywhere},
	OpDotUS:        {"dot.us", 3, Arithmetic, anywhere},

	OpEq:     {"eq", 2, Arithmetic | Compares | Commutative, anywhere},
	OpNe:     {"ne", 2, Arithmetic | Compares | Commutative, anywhere},
	OpLtS:    {"lt.s", 2, Arithmetic | Compares, anywhere},
	OpLeS:    {"le.s", 2, Arithmetic | Compares, anywhere},
	OpLtU:    {"lt.u", 2, Arithmetic | Compares, anywhere},
	OpLeU:    {"le.u", 2, Arithmetic | Compares, anywhere},
	OpSelect: {"select", 3, Arithmetic, anywhere},

	OpFAdd:   {"fadd", 2, Arithmetic | Rounds | Commutative | SeesSubnormals, anywhere},
	OpFSub:   {"fsub", 2, Arithmetic | Rounds | SeesSubnormals, anywhere},
	OpFMul:   {"fmul", 2, Arithmetic | Rounds | Commutative | SeesSubnormals, anywhere},
	OpFDiv:   {"fdiv", 2, Arithmetic | Rounds | SeesSubnormals, anywhere},
	OpFSqrt:  {"fsqrt", 1, Arithmetic | Rounds | SeesSubnormals, anywhere},
	OpFMA:    {"fma", 3, Arithmetic | Rounds | Commutative | SeesSubnormals, anywhere},
	OpFNeg:   {"fneg", 1, Arithmetic, anywhere},
	OpFAbs:   {"fabs", 1, Arithmetic, anywhere},
	OpFMin:   {"fmin", 2, Arithmetic | Commutative | SeesSubnormals, anywhere},
	OpFMax:   {"fmax", 2, Arithmetic | Commutative | SeesSubnormals, anywhere},
	OpFRound: {"fround", 1, Arithmetic | Rounds | SeesSubnormals, anywhere},
	OpFlush:  {"flush", 1, Arithmetic, anywhere},

	OpFEq:        {"feq", 2, Arithmetic | Compares | Commutative | SeesSubnormals, anywhere},
	OpFLt:        {"flt", 2, Arithmetic | Compares | SeesSubnormals, anywhere},
	OpFLe:        {"fle", 2, Arithmetic | Compares | SeesSubnormals, anywhere},
	OpFUnordered: {"funordered", 2, Arithmetic | Compares | Commutative, anywhere},

	OpSExt:     {"sext", 1, Arithmetic | Converts, anywhere},
	OpZExt:     {"zext", 1, Arithmetic | Converts, anywhere},
	OpTrunc:    {"trunc", 1, Arithmetic | Converts, anywhere},
	OpBitcast:  {"bitcast", 1, Arithmetic | Converts, anywhere},
	OpFExt:     {"fext", 1, Arithmetic | Converts | SeesSubnormals, anywhere},
	OpFTrunc:   {"ftrunc", 1, Arithmetic | Converts | Rounds | SeesSubnormals, anywhere},
	OpSToF:     {"stof", 1, Arithmetic | Converts | Rounds, anywhere},
	OpUToF:     {"utof", 1, Arithmetic | Converts | Rounds, anywhere},
	OpFToS:     {"ftos", 1, Arithmetic | Converts, anywhere},
	OpFToU:     {"ftou", 1, Arithmetic | Converts, anywhere},
	OpFromHalf: {"fromhalf", 1, Arithmetic | Converts, anywhere},
	OpToHalf:   {"tohalf", 1, Arithmetic | Converts | Rounds | SeesSubnormals, anywhere},

	OpSpecial: {"special", 0, 0, anywhere},
	OpParam:   {"param", 0, 0, anywhere},
	OpSymbol:  {"symbol", 0, 0, anywhere},
	OpLocals:  {"locals", 0, 0, inThread},

	OpLoad:   {"load", variadic, Reads | SideEffect, inScalars},
	OpStore:  {"store", variadic, Writes | SideEffect, inScalars},
	OpAtomic: {"atomic", variadic, effect, inScalars},
	OpFence:  {"fence", 0, effect, anywhere},
	OpCheck:  {"check", 1, SideEffect, inScalars},
	OpLocate: {"locate", 1, SideEffect, inScalars},

	OpCall:         {"call", variadic, effect, anywhere},
	OpIntrinsic:    {"intrinsic", variadic, effect, inScalars},
	OpTrap:         {"trap", 0, SideEffect, inScalars},
	OpWait:         {"wait", 3, effect | SyncsBlock, inThread},
	OpBarrier:      {"barrier", 0, effect | SyncsBlock, inThread},
	OpBarrierCount: {"barriercount", 1, effect | SyncsBlock, inThread},
	OpWarpSync:     {"warpsync", 1, effect | SyncsWarp, perThread},
	OpActiveMask:   {"activemask", 0, SideEffect | SyncsWarp, perThread},
	OpShuffle:      {"shuffle", 3, effect | SyncsWarp, perThread},
	OpBallot:       {"ballot", 2, effect | SyncsWarp, perThread},
	OpMatch:        {"match", 2, effect | SyncsWarp, perThread},
	OpReduce:       {"reduce", 2, effect | SyncsWarp, perThread},
	OpRegroup:      {"regroup", variadic, effect | SyncsWarp, perThread | inGroup},
	OpProduct:      {"product", variadic, effect | SyncsWarp, perThread},

	OpKeep:           {"keep", 1, SideEffect, inPhase},
	OpTally:          {"tally", 1, SideEffect, inPhase},
	OpMark:           {"mark", 0, SideEffect, inPhase},
	OpFrameBroadcast: {"framebroadcast", 1, Reads, inPhase},
	OpFirstLane:      {"firstlane", 1, SideEffect, inPhase},
	OpLanePattern:    {"lanepattern", 0, 0, inPhase},
	OpAllLanes:       {"alllanes", 1, SideEffect, inPhase},
	OpCountLanes:     {"countlanes", 0, SideEffect, inPhase},
	OpPoll:           {"poll", 0, SideEffect, inThread | inBlock},
	OpYield:          {"yield", 0, effect | SyncsBlock, inScalars},
	OpSetThread:      {"setthread", 1, effect, inPhase | inBlock},
	OpAdvance:        {"advance", 2, Reads, inBlock},
	OpFrameLoad:      {"frameload", 1, Reads, inPhase | inBlock},
	OpFrameStore:     {"framestore", 2, Writes | SideEffect, inPhase | inBlock},

	OpGather:      {"gather", variadic, Reads, inGroup},
	OpScatter:     {"scatter", variadic, Writes | SideEffect, inGroup},
	OpGroupAtomic: {"groupatomic", variadic, effect, inGroup},

	OpFrame:            {"frame", 0, Floating, inVectors},
	OpHostLoad:         {"hostload", 1, Reads, inVectors},
	OpHostLoadMasked:   {"hostloadmasked", 2, Reads, inVectors},
	OpHostLoadRepeated: {"hostloadrepeated", 1, Reads, inVectors},
	OpHostStore:        {"hoststore", 2, Writes | SideEffect, inVectors},
	OpHostStoreMasked:  {"hoststoremasked", 3, Writes | SideEffect, inVectors},
	OpHostScatter:      {"hostscatter", 5, Writes | SideEffect, inVectors},
	OpPrefetch:         {"prefetch", 1, SideEffect, inVectors},
	OpHostAtomic:       {"hostatomic", variadic, effect, inVectors},
	OpSplat:            {"splat", 1, 0, inVectors},
	OpPack:             {"pack", variadic, 0, inVectors},
	OpLane:             {"lane", 1, 0, inVectors},
	OpHalf:             {"half", 1, 0, inVectors},
	OpConcat:           {"concat", 2, 0, inVectors},
	OpPermute:          {"permute", 2, 0, inVectors},
	OpPermuteTwo:       {"permutetwo", 3, 0, inVectors},
	OpShuffleVector:    {"shufflevector", 2, 0, inVectors},
	OpMaskBits:         {"maskbits", 1, 0, inVectors},
	OpBitsMask:         {"bitsmask", 1, 0, inVectors},
	OpLowBits:          {"lowbits", 2, 0, inVectors},
	OpFirstBit:         {"firstbit", 1, 0, inVectors},
	OpSpend:            {"spend", 0, SideEffect, inVectors},
	OpFlushMode:        {"flushmode", 0, effect, inVectors},
	OpCallOut:          {"callout", variadic, effect, inVectors},
	OpCallOutResult:    {"calloutresult", 0, Reads, inVectors},
}

func (op Op) String() string { return opTable[op].name }

// Has reports whether op has any of the traits.
func (op Op) Has(traits Trait) bool { return opTable[op].traits&traits != 0 }

// Ops returns the operations that have any of the traits.
func Ops(traits Trait) []Op {
	var ops []Op
	for op := range opCount {
		if op.Has(traits) {
			ops = append(ops, op)
		}
	}
	return ops
}

// Arity returns the number of operands that op takes, or -1 if that varies.
func (op Op) Arity() int { return opTable[op].args }

// InLanes reports whether a lanes function may hold the arithmetic op, on scalars or
// vectors of any type, when it rounds as r says. The rest become call outs.
func InLanes(op Op, r Rounding) bool { return !r.IsDirected() || op == OpFRound || op == OpToHalf }

// Identity returns the integer of type t that changes nothing under op, which an OpReduce may use.
func (op Op) Identity(t Type) uint64 {
	switch op {
	case OpAnd, OpMinU:
		return t.Ones()
	case OpMinS:
		return t.Ones() >> 1
	case OpMaxS:
		return t.SignBit()
	}
	return 0
}
