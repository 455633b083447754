// Package watch keeps the copies of a job in line with their sources.
//
// Watches follow the metadata of namespaces, sources and copies. They fill two queues. One holds
// sources: a worker reads the source if it has changed, plans it, and queues the places whose verdict
// or content may differ. The other holds places: a worker reconciles one, and retries it on its own if
// it fails. Nothing is polled, and nothing is kept that a restart cannot read again from the cluster.
package watch
