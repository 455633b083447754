// Package generated keeps the passwords, certificates and times that a chart generates from one run
// to the next, so that a database on disk never locks its application out.
//
// For a chart that is rendered in process, Replay records what each call of a random function
// returns, and returns it again. Whatever the chart derives from it, such as a checksum or a URL,
// then follows by itself. For one that another program renders, Keep compares two renderings.
package generated

import (
	"helm.sh/helm/v3/pkg/chart"

	"dekube/pkg/manifest"
	"dekube/pkg/state"
)

// maxRenderings bounds the corrections. Each settles one step of a chain such as CA, certificate.
const maxRenderings = 6

// Replay calls render, which runs Helm's engine on the chart, with the random functions replaying
// what they gave in earlier runs. Namespace is the release's.
//
// A call is first known by its template, its arguments and its turn. That is only a guess, since
// a changed value or a new version of the chart may add a call before it. A value is really known by
// where it lands, so if some guess proves wrong, the chart is rendered again with the right ones.
func Replay(saved *state.State, c *chart.Chart, namespace string, render func() ([]*manifest.Object, error)) error {
	values, err := loadValues(saved, c.Metadata.Version)
	if err != nil {
		return err
	}
	markTemplates(c)
	keys := newKeyPool()
	defer keys.close()
	for rendering := 1; ; rendering++ {
		r := newRecorder(values, keys)
		objects, err := withFunctions(r.functions, render)
		if err != nil {
			return err
		}
		if err := r.locate(objects, namespace); err != nil {
			return err
		}
		if rendering == maxRenderings || !values.correct(r.calls) {
			return values.save(r.calls, secretValues(objects, namespace))
		}
	}
}
