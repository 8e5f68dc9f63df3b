// Package released holds the test that the runtime keeps every name that a release has promised.
package released
