// Package generated keeps the passwords, certificates and times that a chart generates from one run
// to the next, so that a database on disk never locks its application out.
//
// For a chart that is rendered in process, Replay records what each call of a random function
// returns, and returns it again. Whatever the chart derives from it, such as a checksum or a URL,
// then follows by itself. For one that another program renders, Keep compares two renderings.
//
// Both tell the index of secrets what was generated, since a clone has other values, and none of them
// may reach a file for git.
package generated

import (
	"helm.sh/helm/v3/pkg/chart"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
)

// maxRenderings bounds the corrections. Each settles one step of a chain such as CA, certificate.
const maxRenderings = 12

// Release is one installation of a chart. Each has values of its own.
type Release struct {
	Name, Namespace string
	Chart           *chart.Chart
}

// replay is the work on one release.
type replay struct {
	Release
	env    source.Env
	values *savedValues
	shared *sharedValues
	keys   *keyPool
	render func() (any, []*manifest.Object, error)
}

// Replay calls render, which runs Helm's engine on the chart, with the random functions replaying
// what they gave in earlier runs. It returns the result of the rendering that counts.
//
// A call is first known by its template, its arguments and its turn. That is only a guess, since
// a changed value or a new version of the chart may add a call before it. A value is really known by
// where it lands, so if some guess proves wrong, the chart is rendered again with the right ones.
func Replay[T any](env source.Env, release Release, render func() (T, []*manifest.Object, error)) (result T, err error) {
	p := &replay{Release: release, env: env.Complete(), keys: newKeyPool()}
	p.render = func() (any, []*manifest.Object, error) { return render() }
	defer p.keys.close()
	if p.values, err = loadValues(env.State, release, env.OtherReleases); err != nil {
		return result, err
	}
	p.shared = &sharedValues{lock: p.env.Lock, release: release.Name}
	markTemplates(release.Chart)
	r, err := p.settle()
	if err == nil && len(r.shareable()) > 0 {
		r, err = p.share(r)
	}
	r.index(p.env)
	if err != nil {
		return result, err
	}
	return r.result.(T), p.values.save(r)
}

// settle renders until each call has the right value.
func (p *replay) settle() (*recorder, error) {
	for rendering := 1; ; rendering++ {
		r := newRecorder(p)
		if err := r.run(); err != nil {
			return r, err
		}
		if err := r.locate(); err != nil {
			return r, err
		}
		if rendering == maxRenderings || !p.values.correct(r.private()) && !p.values.pin(r) {
			return r, nil
		}
	}
}
