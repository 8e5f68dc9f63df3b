package ssa

// Op is an operation. In the comments, a, b and c are its Args, and T is the value's type.
type Op uint8

// The operations.
const (
	OpInvalid Op = iota

	// Floating values belong to no block and are available everywhere.

	OpConst   // Int holds the bits, zero-extended; a vector has them in every lane, or has a Pattern in Aux
	OpArg     // parameter Int of a device function
	OpUndef   // any bits; lanes functions only
	OpSetting // the scalar at frame offset Int, fixed while a block runs; lanes functions only

	OpPhi     // Args[i] when entered from Block.Preds[i]
	OpCopy    // a; left by ReplaceWith until Func.Tidy
	OpExtract // result Int of the tuple a

	// Arithmetic is pure and total, and applies lane by lane to vectors. Integers wrap.

	OpAdd
	OpSub
	OpMul
	OpMulHiS // the high half of the full product
	OpMulHiU
	OpDivS // a/0 is all ones, and the least integer over -1 wraps
	OpDivU
	OpRemS // a%0 is all ones
	OpRemU
	OpMinS
	OpMinU
	OpMaxS
	OpMaxU
	OpAnd // And, Or, Xor and Not also take Pred
	OpOr
	OpXor
	OpNot
	OpShl // b is an unsigned I32 whatever T is; an oversize count shifts everything out
	OpShrS
	OpShrU
	OpPopCount     // T to T
	OpLeadingZeros // T to T; the width for 0
	OpDotS         // c plus the four products of the signed bytes of the I32s a and b
	OpDotU         // likewise for unsigned bytes
	OpDotUS        // likewise for unsigned bytes in a, and signed ones in b

	OpEq // integer compares give Pred
	OpNe
	OpLtS
	OpLeS
	OpLtU
	OpLeU
	OpSelect // a ? b : c

	// Floats follow IEEE 754, with subnormals but for what subnormal.go says. NaN payloads and signs are free.

	OpFAdd // Int is the Rounding of FAdd, FSub, FMul, FDiv, FSqrt and FMA
	OpFSub
	OpFMul
	OpFDiv
	OpFSqrt
	OpFMA // a*b + c, rounded once
	OpFNeg
	OpFAbs
	OpFMin // FMin and FMax ignore one NaN operand, and order -0 below +0
	OpFMax
	OpFRound // to a whole number, by Rounding Int
	OpFlush  // the F32 a, or a zero of its sign if it is subnormal

	OpFEq // FEq, FLt and FLe are false for NaN
	OpFLt
	OpFLe
	OpFUnordered // either is NaN

	OpSExt     // I32 to I64
	OpZExt     // I32 to I64
	OpTrunc    // I64 to I32
	OpBitcast  // between I32 and F32, or I64 and F64
	OpFExt     // F32 to F64
	OpFTrunc   // F64 to F32, by Rounding Int
	OpSToF     // either integer to either float, by Rounding Int
	OpUToF     // likewise
	OpFToS     // either float to either integer: toward zero, saturating, 0 for NaN; Int may be InRange
	OpFToU     // likewise
	OpFromHalf // the f16 in the low half of an I32, whose high half is ignored, to F32
	OpToHalf   // F32 to an f16 zero-extended in an I32, by Rounding Int

	// What a thread can ask about its launch is pure too.

	OpSpecial // the Special Int
	OpParam   // the kernel parameter bytes at offset Int, as the Elem in Aux; in kernels only
	OpSymbol  // the I64 address of the global variable Module.Vars[Int]
	OpLocals  // the I32 local address of this call's Func.LocalSize bytes; 0 in a kernel

	// Device memory. Aux is an *Access, and the address is a plus Int, wrapping at a's width.
	// Lowering and the optimiser leave Int zero. An access that is not Proven faults unless it is
	// aligned to its whole size and in bounds. After the guard pass, a may be an OpLocate.

	OpLoad   // gives T, or a Tuple of Access.Count elements when that is above 1; see also [Value.Condition]
	OpStore  // stores Args[1:], Access.Count elements; integers are truncated
	OpAtomic // applies Access.Atomic with b (and c) to one element, and gives the old one
	OpFence  // orders this thread's accesses, as the Ordering in Aux says
	OpCheck  // faults unless the *Span in Aux, from the I32 address a, is valid: by way of its Probes
	OpLocate // the Ptr for a+Span.Start if the *Span in Aux is aligned and inside its Window, or else nil

	// Control and synchronisation. A member mask is an I32 with a bit for each lane of the warp.
	// A collective waits for the members that exist and have not exited, and involves only those.

	OpCall         // calls the *Func in Aux with Args; gives Void or a Tuple. A lanes function passes all through the frame
	OpIntrinsic    // calls the *Intrinsic in Aux with Args; gives Void or a Tuple
	OpTrap         // faults, for the Trap Int; the block then ends in Exit
	OpWait         // stops for the board.Reason in Int, with the I32 key a and operands b and c, and gives its I32 result
	OpBarrier      // waits at the barrier numbered Int, or ImposedBarrier, for every thread of the block that has not exited
	OpBarrierCount // likewise, and gives the I32 number of threads whose Pred a is true
	OpWarpSync     // waits for the members a; Int is 0 or AlignedSync
	OpActiveMask   // the lanes that are here together
	OpShuffle      // of the members a, the I32 b of lane c (0 to 31), or 0 if it takes no part; only equal Int meet
	OpBallot       // of the members a, those whose Pred b is true
	OpMatch        // of the members a, those whose I32 or I64 b equals this lane's
	OpReduce       // over the members a, the I32 b combined by the Op in Int: Add, And, Or, Xor, or a Min or Max
	OpRegroup      // moves the halves of the I32 Args among the whole warp, as the Regrouping in Aux says; gives a Tuple
	OpProduct      // the whole warp multiplies the matrices in Args, as the Product in Aux says; gives a Tuple

	// Planning adds the rest. These occur only in the phases that split makes.

	OpKeep  // hands a, which is the same in every thread, to the next phase as the block's variable Int
	OpTally // adds 1 to the block's variable Int if the Pred a is true
	OpMark  // adds this lane to the set in the block's variable Int

	// These are for a phase that a group of lanes will run, and give the same result in all of them.

	OpFrameBroadcast // OpFrameLoad as the first active lane does it
	OpFirstLane      // a in the first active lane
	OpAllLanes       // whether the Pred a is true in every active lane
	OpCountLanes     // how many lanes are active, as an I32

	OpLanePattern // the constant that the Pattern in Aux has for this lane of the group

	// These are printed as Go.

	OpPoll       // notices cancellation on a loop's back edge: once in many trips, or on each if Int is EachTrip
	OpYield      // lets other threads and blocks run, in a loop that may be waiting for them
	OpSetThread  // says that what follows is done for the thread of linear index a
	OpAdvance    // the Ptr b bytes on from the Ptr a, for a Proven access. It stays beside that, since Go allows no stray pointer
	OpFrameLoad  // element a (an I32) of the array of T at frame offset Int; unchecked
	OpFrameStore // sets element a of the array at frame offset Int to b; unchecked

	// A group reaches host memory through these, at a+Int and as the *Layout in Aux says, for the set of lanes b.
	// Package simd knows their other operands. An OpRegroup of a group takes and gives the vectors of each word.

	OpGather      // gives a Tuple, and may read the other lanes too
	OpScatter     // where lanes overlap, any one's element remains
	OpGroupAtomic // applies the atomic of each lane in turn; gives a Tuple, or Void if nothing uses that

	// These are printed as assembly. A host address is an I64, and nothing is checked.
	// A vector fills one register, except that the narrow side of a conversion between element sizes fills half of one,
	// and that one which is only moved about may be as small as 16 bytes. A shift count is an I32 scalar, or a vector of type T.

	OpFrame            // the host address of the frame; floating
	OpHostLoad         // reads T from a+Int: one Elem (in Aux) for each lane, side by side
	OpHostLoadMasked   // reads only the lanes that the mask b has, and gives 0 in the others; if the Unit HasMasks
	OpHostLoadRepeated // reads 16 bytes, and repeats them to fill T, which is larger
	OpHostStore        // writes b to a+Int likewise
	OpHostStoreMasked  // writes only the lanes of b that the mask c has; elements of 4 and 8 bytes, or as the Unit says
	OpHostScatter      // writes each lane of b that the mask c has at a + Int + d*e, for signed I32 lanes d and a constant e of 1, 2, 4 or 8; if the Unit HasMasks
	OpPrefetch         // hints that a+Int, which may be any number, will be read soon
	OpHostAtomic       // atomically applies the AtomicOp in Aux (Add, Exchange or CompareSwap) at a+Int
	OpSplat            // the scalar a in every lane; not for Pred
	OpPack             // a vector of the scalars Args; not for Pred
	OpLane             // lane Int of a; not for Pred
	OpHalf             // the low (Int 0) or high (Int 1) lanes of a vector, or of a mask for 4-byte elements
	OpConcat           // the inverse of OpHalf
	OpPermute          // lane b[i], modulo the lane count, of a; 4-byte elements
	OpPermuteTwo       // likewise lane c[i] of a followed by b, if the Unit has FreeShuffles
	OpShuffleVector    // lane Pattern[i] of a followed by b, for the Pattern in Aux; not for Pred, nor for under 32 bytes
	OpMaskBits         // an I32 with bit i set if the mask a has lane i
	OpBitsMask         // the mask whose lane i is bit Int+i of the I32 a
	OpLowBits          // the I32 a with only its low b bits kept, for an I32 b from 0 to 255
	OpFirstBit         // the index of the lowest bit set in the I32 a, which is not 0
	OpSpend            // takes Int from the budget that each call out renews, and gives the Pred "it has run out"
	OpFlushMode        // makes the CPU flush subnormals in what follows if Int is 1, or keep them if it is 0; only package flushmode adds it
	OpCallOut          // has Go do LanesPlan.CallOuts[Int] with Args, and leaves every value intact; Int may be OutOfBudget
	OpCallOutResult    // what the last call or call out left at frame offset Int, read as the Elem in Aux; nothing else may look for it

	opCount
)

// InRange marks an OpFToS whose operand is known to be a number that needs no saturating.
const InRange = 1

// ImposedBarrier marks an OpBarrier that planning has added, past which the program lets a thread go alone.
const ImposedBarrier = -1

// EachTrip marks the OpPoll of a loop whose trips are long.
const EachTrip = 1

// Trap is the reason for an OpTrap.
type Trap int64

// The reasons.
const (
	TrapInstruction    Trap = iota // trap or brkpt
	TrapBadCall                    // an indirect call to no function of the right shape
	TrapBadBranch                  // brx.idx past its targets
	TrapNotCooperative             // a barrier across a grid whose blocks may not all be running
)
