package syntax

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// ConstKind is the type of a constant.
type ConstKind uint8

// The kinds of constant.
const (
	Signed   ConstKind = iota // .s64
	Unsigned                  // .u64
	Double                    // .f64
	Single                    // the exact .f32 of a 0f literal
)

// Const is a literal or the value of a constant expression.
type Const struct {
	Node
	Kind ConstKind
	Bits uint64
}

// IsInteger reports whether c is signed or unsigned.
func (c *Const) IsInteger() bool { return c.Kind == Signed || c.Kind == Unsigned }

// Float returns the number that c stands for, whatever its kind.
func (c *Const) Float() float64 {
	switch c.Kind {
	case Signed:
		return float64(int64(c.Bits))
	case Unsigned:
		return float64(c.Bits)
	case Single:
		return float64(math.Float32frombits(uint32(c.Bits)))
	}
	return math.Float64frombits(c.Bits)
}

func parseNumber(t token) *Const {
	kind, bits, err := numberValue(t.text)
	if errors.Is(err, strconv.ErrRange) {
		panic(diag.Errorf(diag.Invalid, t.pos, "the number %v does not fit in 64 bits", t))
	}
	if err != nil || strings.Contains(t.text, "_") {
		panic(diag.Errorf(diag.Invalid, t.pos, "malformed number %v", t))
	}
	return &Const{Node{t.pos}, kind, bits}
}

func numberValue(text string) (ConstKind, uint64, error) {
	switch text[:min(2, len(text))] {
	case "0f", "0F":
		return floatBits(Single, text[2:], 8)
	case "0d", "0D":
		return floatBits(Double, text[2:], 16)
	case "0o", "0O":
		return 0, 0, strconv.ErrSyntax
	case "0x", "0X":
	default:
		if strings.ContainsAny(text, ".eE") {
			f, err := strconv.ParseFloat(text, 64)
			return Double, math.Float64bits(f), err
		}
	}
	digits, unsigned := strings.CutSuffix(text, "U")
	n, err := strconv.ParseUint(digits, 0, 64)
	if unsigned || n > math.MaxInt64 {
		return Unsigned, n, err
	}
	return Signed, n, err
}

func floatBits(kind ConstKind, digits string, length int) (ConstKind, uint64, error) {
	if len(digits) != length {
		return 0, 0, strconv.ErrSyntax
	}
	bits, err := strconv.ParseUint(digits, 16, 64)
	return kind, bits, err
}

func integer(c *Const) uint64 {
	if !c.IsInteger() {
		panic(diag.Errorf(diag.Invalid, c.Pos, "expected an integer, found a floating-point constant"))
	}
	return c.Bits
}

func truth(at Node, b bool) *Const {
	if b {
		return &Const{at, Signed, 1}
	}
	return &Const{at, Signed, 0}
}

func foldUnary(op token, x *Const) *Const {
	at := Node{op.pos}
	switch {
	case op.text == "!":
		return truth(at, integer(x) == 0)
	case op.text == "~":
		return &Const{at, Unsigned, ^integer(x)}
	case op.text == "+":
		return x
	case x.Kind == Single:
		return &Const{at, Single, x.Bits ^ 1<<31}
	case x.Kind == Double:
		return &Const{at, Double, x.Bits ^ 1<<63}
	}
	return &Const{at, x.Kind, -x.Bits}
}

func foldConditional(condition, yes, no *Const) *Const {
	chosen := *no
	if integer(condition) != 0 {
		chosen = *yes
	}
	if yes.IsInteger() && no.IsInteger() {
		chosen.Kind = max(yes.Kind, no.Kind)
	}
	return &chosen
}

func foldBinary(op token, x, y *Const) *Const {
	if (op.text == "/" || op.text == "%") && y.IsInteger() && y.Bits == 0 {
		panic(diag.Errorf(diag.Invalid, op.pos, "division by zero in a constant expression"))
	}
	if !x.IsInteger() || !y.IsInteger() {
		return foldFloats(op, x.Node, x.Float(), y.Float())
	}
	kind := max(x.Kind, y.Kind) // unsigned if either is
	a, b := x.Bits, y.Bits
	switch op.text {
	case "&&":
		return truth(x.Node, a != 0 && b != 0)
	case "||":
		return truth(x.Node, a != 0 || b != 0)
	case "%":
		return &Const{x.Node, Signed, a % b} // PTX reads both operands as unsigned
	case "<<", ">>":
		kind, b = x.Kind, uint64(uint32(b))
	case "&", "|", "^":
		kind = Unsigned
	}
	if kind == Signed {
		return foldIntegers(op, x.Node, kind, int64(a), int64(b))
	}
	return foldIntegers(op, x.Node, kind, a, b)
}

func foldIntegers[T int64 | uint64](op token, at Node, kind ConstKind, a, b T) *Const {
	var result T
	switch op.text {
	case "+":
		result = a + b
	case "-":
		result = a - b
	case "*":
		result = a * b
	case "/":
		result = a / b
	case "<<":
		result = a << b
	case ">>":
		result = a >> b
	case "&":
		result = a & b
	case "|":
		result = a | b
	case "^":
		result = a ^ b
	default:
		return foldComparison(op, at, a, b)
	}
	return &Const{at, kind, uint64(result)}
}

func foldFloats(op token, at Node, a, b float64) *Const {
	var result float64
	switch op.text {
	case "+":
		result = a + b
	case "-":
		result = a - b
	case "*":
		result = a * b
	case "/":
		result = a / b
	default:
		return foldComparison(op, at, a, b)
	}
	if math.IsNaN(result) {
		result = math.NaN() // the sign of a computed NaN depends on the host
	}
	return &Const{at, Double, math.Float64bits(result)}
}

func foldComparison[T cmp.Ordered](op token, at Node, a, b T) *Const {
	switch op.text {
	case "<":
		return truth(at, a < b)
	case "<=":
		return truth(at, a <= b)
	case ">":
		return truth(at, a > b)
	case ">=":
		return truth(at, a >= b)
	case "==":
		return truth(at, a == b)
	case "!=":
		return truth(at, a != b)
	}
	panic(diag.Errorf(diag.Invalid, op.pos, "the operator %s needs integers", op.text))
}
