package chart

import (
	"context"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmcli "helm.sh/helm/v3/pkg/cli"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// exactVersion gives the newest tag in the range that a manifest asks of a registry. Helm passes over
// tags that start with a v, which Flux takes, and which are all that some charts have.
func (l Location) exactVersion(ctx context.Context, settings *helmcli.EnvSettings) (string, error) {
	name, inRegistry := strings.CutPrefix(l.Chart, "oci://")
	wanted, noRange := semver.NewConstraint(l.Version)
	if _, inexact := semver.NewVersion(l.Version); !l.Fetched || !inRegistry || noRange != nil || inexact == nil {
		return l.Version, nil
	}
	repository, err := remote.NewRepository(name)
	if err != nil {
		return "", err
	}
	client := &auth.Client{}
	// As in Helm, Docker's logins come after its own.
	options := credentials.StoreOptions{DetectDefaultNativeStore: true}
	if logins, err := credentials.NewStore(settings.RegistryConfig, options); err == nil && !l.anonymous() {
		client.Credential = credentials.Credential(logins)
		if dockers, err := credentials.NewStoreFromDocker(options); err == nil {
			client.Credential = credentials.Credential(credentials.NewStoreWithFallbacks(logins, dockers))
		}
	}
	repository.PlainHTTP, repository.Client = l.PlainHTTP, client
	var newest *semver.Version
	err = repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			// A tag cannot have a plus sign, so Helm writes an underscore.
			if v, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil && wanted.Check(v) && (newest == nil || v.GreaterThan(newest)) {
				newest = v
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	} else if newest == nil {
		return "", fmt.Errorf("no tag is in the range %s", l.Version)
	}
	return newest.Original(), nil
}
