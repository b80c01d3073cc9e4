// Package rawsocket makes the two system calls that every token costs without telling Go's scheduler. They never
// block, and telling it keeps its monitor thread awake, which is about a tenth of a token's cost. It acts on Linux only.
package rawsocket
