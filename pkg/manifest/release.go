package manifest

// Release is one installation of a chart.
type Release struct {
	Name, Namespace, ChartVersion string
}
