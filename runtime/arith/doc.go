// Package arith holds the arithmetic that Go has no operator for. Generated code calls it, and so
// does the compiler when it folds constants. It is not for other programs.
//
// Every function gives the same bits on every GOARCH, apart from the sign and payload of a NaN.
// Integers are unsigned, and a function with S in its name reads them as signed.
//
// Each width is written out. In a big function Go inlines only the very smallest callees, and a
// wrapper round a generic or a wider twin is not small enough.
package arith
