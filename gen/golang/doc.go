// Package golang prints planned SSA as Go: thread functions, block functions, and the descriptors
// through which the runtime finds them. It analyses nothing that bears on a kernel's meaning or safety.
//
// A function goes through five steps:
//
//   - budget.go chooses which checks are printed inline, and which as calls.
//   - inline.go chooses which values get a variable, and which become part of an expression.
//   - coalesce.go lets each phi share a variable with its operands where it can.
//   - flow.go turns the graph into a tree of loops and ifs, which holds the statements
//     that operation.go makes of the values.
//   - declare.go declares each variable in the narrowest scope that Go allows, and names it.
package golang
