// Package apply carries mirroring plans out in a cluster.
//
// A Job says which sources a run answers for. Its unit of work is one place: a kind, a namespace and
// a name. All sources that want that place, and the one that holds it, are reconciled together, so that
// two sources never fight and a failing place holds up no other.
package apply
