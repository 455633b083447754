package manifest

import "context"

// Release is one installation of a chart.
type Release struct {
	Name, Namespace, ChartVersion string
	// Digest changes with the chart's templates and with its values, which may be secret.
	Digest string
	// Notes is the chart's NOTES.txt.
	Notes string
	// Upgrade renders the chart again, as the revision that follows some objects.
	Upgrade func(ctx context.Context, last []*Object, revision int) (objects []*Object, notes string, err error)
}
