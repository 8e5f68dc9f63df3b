package ssa

// Trait is a set of facts about an operation, which every pass reads from one table.
type Trait uint16

// The traits.
const (
	Floats      Trait = 1 << iota // belongs to no block
	Arithmetic                    // a function of its operands' bits, lane by lane, that Eval can fold
	Commutative                   // its first two operands may be swapped
	Rounds                        // Int is a Rounding
	Compares                      // gives a Pred for each lane
	Converts                      // its operand's type differs from its own
	Shifts                        // its second operand is a count, which need not have its type
	Reads                         // depends on memory, so it stays in order with whatever Writes
	Writes                        // changes memory, or makes other threads' changes visible
	Stays                         // is never deleted, speculated or moved
	SyncsWarp                     // waits for other lanes
	SyncsBlock                    // waits for any other threads

	effect = Reads | Writes | Stays
)

const variadic = -1

type opInfo struct {
	name   string
	args   int
	traits Trait
}

var opTable = [opCount]opInfo{
	OpInvalid: {"invalid", 0, 0},
	OpConst:   {"const", 0, Floats},
	OpArg:     {"arg", 0, Floats},
	OpUndef:   {"undef", 0, Floats},
	OpSetting: {"setting", 0, Floats},
	OpPhi:     {"phi", variadic, 0},
	OpCopy:    {"copy", 1, 0},
	OpExtract: {"extract", 1, 0},

	OpAdd:          {"add", 2, Arithmetic | Commutative},
	OpSub:          {"sub", 2, Arithmetic},
	OpMul:          {"mul", 2, Arithmetic | Commutative},
	OpMulHiS:       {"mulhi.s", 2, Arithmetic | Commutative},
	OpMulHiU:       {"mulhi.u", 2, Arithmetic | Commutative},
	OpDivS:         {"div.s", 2, Arithmetic},
	OpDivU:         {"div.u", 2, Arithmetic},
	OpRemS:         {"rem.s", 2, Arithmetic},
	OpRemU:         {"rem.u", 2, Arithmetic},
	OpMinS:         {"min.s", 2, Arithmetic | Commutative},
	OpMinU:         {"min.u", 2, Arithmetic | Commutative},
	OpMaxS:         {"max.s", 2, Arithmetic | Commutative},
	OpMaxU:         {"max.u", 2, Arithmetic | Commutative},
	OpAnd:          {"and", 2, Arithmetic | Commutative},
	OpOr:           {"or", 2, Arithmetic | Commutative},
	OpXor:          {"xor", 2, Arithmetic | Commutative},
	OpNot:          {"not", 1, Arithmetic},
	OpShl:          {"shl", 2, Arithmetic | Shifts},
	OpShrS:         {"shr.s", 2, Arithmetic | Shifts},
	OpShrU:         {"shr.u", 2, Arithmetic | Shifts},
	OpPopCount:     {"popcount", 1, Arithmetic},
	OpLeadingZeros: {"leadingzeros", 1, Arithmetic},

	OpEq:     {"eq", 2, Arithmetic | Compares | Commutative},
	OpNe:     {"ne", 2, Arithmetic | Compares | Commutative},
	OpLtS:    {"lt.s", 2, Arithmetic | Compares},
	OpLeS:    {"le.s", 2, Arithmetic | Compares},
	OpLtU:    {"lt.u", 2, Arithmetic | Compares},
	OpLeU:    {"le.u", 2, Arithmetic | Compares},
	OpSelect: {"select", 3, Arithmetic},

	OpFAdd:   {"fadd", 2, Arithmetic | Rounds | Commutative},
	OpFSub:   {"fsub", 2, Arithmetic | Rounds},
	OpFMul:   {"fmul", 2, Arithmetic | Rounds | Commutative},
	OpFDiv:   {"fdiv", 2, Arithmetic | Rounds},
	OpFSqrt:  {"fsqrt", 1, Arithmetic | Rounds},
	OpFMA:    {"fma", 3, Arithmetic | Rounds | Commutative},
	OpFNeg:   {"fneg", 1, Arithmetic},
	OpFAbs:   {"fabs", 1, Arithmetic},
	OpFMin:   {"fmin", 2, Arithmetic | Commutative},
	OpFMax:   {"fmax", 2, Arithmetic | Commutative},
	OpFRound: {"fround", 1, Arithmetic | Rounds},

	OpFEq:        {"feq", 2, Arithmetic | Compares | Commutative},
	OpFLt:        {"flt", 2, Arithmetic | Compares},
	OpFLe:        {"fle", 2, Arithmetic | Compares},
	OpFUnordered: {"funordered", 2, Arithmetic | Compares | Commutative},

	OpSExt:     {"sext", 1, Arithmetic | Converts},
	OpZExt:     {"zext", 1, Arithmetic | Converts},
	OpTrunc:    {"trunc", 1, Arithmetic | Converts},
	OpBitcast:  {"bitcast", 1, Arithmetic | Converts},
	OpFExt:     {"fext", 1, Arithmetic | Converts},
	OpFTrunc:   {"ftrunc", 1, Arithmetic | Converts | Rounds},
	OpSToF:     {"stof", 1, Arithmetic | Converts | Rounds},
	OpUToF:     {"utof", 1, Arithmetic | Converts | Rounds},
	OpFToS:     {"ftos", 1, Arithmetic | Converts},
	OpFToU:     {"ftou", 1, Arithmetic | Converts},
	OpFromHalf: {"fromhalf", 1, Arithmetic | Converts},
	OpToHalf:   {"tohalf", 1, Arithmetic | Converts | Rounds},

	OpSpecial: {"special", 0, 0},
	OpParam:   {"param", 0, 0},
	OpSymbol:  {"symbol", 0, 0},
	OpLocals:  {"locals", 0, 0},

	OpLoad:   {"load", 1, Reads | Stays},
	OpStore:  {"store", variadic, Writes | Stays},
	OpAtomic: {"atomic", variadic, effect},
	OpFence:  {"fence", 0, effect},
	OpCheck:  {"check", 1, Stays},
	OpLocate: {"locate", 1, Stays},

	OpCall:         {"call", variadic, effect},
	OpIntrinsic:    {"intrinsic", variadic, effect},
	OpTrap:         {"trap", 0, Stays},
	OpWait:         {"wait", 3, effect | SyncsBlock},
	OpBarrier:      {"barrier", 0, effect | SyncsBlock},
	OpBarrierCount: {"barriercount", 1, effect | SyncsBlock},
	OpWarpSync:     {"warpsync", 1, effect | SyncsWarp},
	OpActiveMask:   {"activemask", 0, Stays | SyncsWarp},
	OpShuffle:      {"shuffle", 3, effect | SyncsWarp},
	OpBallot:       {"ballot", 2, effect | SyncsWarp},
	OpMatch:        {"match", 2, effect | SyncsWarp},
	OpReduce:       {"reduce", 2, effect | SyncsWarp},
	OpRegroup:      {"regroup", variadic, effect | SyncsWarp},
	OpProduct:      {"product", variadic, effect | SyncsWarp},

	OpKeep:           {"keep", 1, Stays},
	OpTally:          {"tally", 1, Stays},
	OpMark:           {"mark", 0, Stays},
	OpFrameBroadcast: {"framebroadcast", 1, Reads},
	OpPoll:           {"poll", 0, Stays},
	OpYield:          {"yield", 0, effect | SyncsBlock},
	OpSetThread:      {"setthread", 1, effect},
	OpFrameLoad:      {"frameload", 1, Reads},
	OpFrameStore:     {"framestore", 2, Writes | Stays},

	OpFrame:      {"frame", 0, Floats},
	OpPeek:       {"peek", 1, Reads},
	OpPeekMasked: {"peekmasked", 2, Reads},
	OpPoke:       {"poke", 2, Writes | Stays},
	OpPokeMasked: {"pokemasked", 3, Writes | Stays},
	OpPrefetch:   {"prefetch", 1, Stays},
	OpInOrder:    {"inorder", 0, effect},
	OpHostAtomic: {"hostatomic", variadic, effect},
	OpSplat:      {"splat", 1, 0},
	OpPack:       {"pack", variadic, 0},
	OpLane:       {"lane", 1, 0},
	OpHalf:       {"half", 1, 0},
	OpConcat:     {"concat", 2, 0},
	OpPermute:    {"permute", 2, 0},
	OpMix:        {"mix", 2, 0},
	OpMaskBits:   {"maskbits", 1, 0},
	OpBitsMask:   {"bitsmask", 1, 0},
	OpLowBits:    {"lowbits", 2, 0},
	OpFirstBit:   {"firstbit", 1, 0},
	OpSpend:      {"spend", 0, Stays},
	OpCallOut:    {"callout", 0, effect},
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
func InLanes(op Op, r Rounding) bool { return r == Nearest || op == OpFRound || op == OpToHalf }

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
