// Package released holds the test that the runtime keeps every name that programs and generated code may have used.
package released
