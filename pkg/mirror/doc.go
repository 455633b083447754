// Package mirror decides which namespaces get a copy of an object, and what each copy holds. It does
// no I/O: values go in, and values come out.
//
// An object and the options of a run make a Source. A Source and the cluster's namespaces make a
// Plan. A Plan renders the copy for one namespace, and decides the Fate of a copy that it does not want.
// Observe sums up the object that is in a copy's place.
//
// The package cluster talks to the API server, apply carries plans out, and watch keeps doing so.
package mirror
