package chart

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	helmcli "helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"
	"k8s.io/client-go/transport"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// Location says where a chart is, and how to reach it.
type Location struct {
	// Chart is a folder, an archive, repo/name, a URL, an OCI reference, or a name in Repo.
	Chart, Repo, Version    string
	Devel, DependencyUpdate bool
	// Fetched is set if Chart is never a path.
	Fetched bool
	// Dependency, if set, locates one that the chart's folder lacks. It is added in memory.
	Dependency func(repository, name, version string) (Location, error)

	Username, Password                   string
	CAFile, CertFile, KeyFile            string
	PassCredentials, Insecure, PlainHTTP bool
}

func (l Location) load(ctx context.Context, settings *helmcli.EnvSettings, progress io.Writer) (*helmchart.Chart, error) {
	path := l.Chart
	// As in Helm, a path that exists wins over a repository.
	if _, err := os.Stat(path); err != nil || l.Fetched {
		if filepath.IsAbs(path) || strings.HasPrefix(path, ".") || l.Repo == "" && !strings.Contains(path, "/") {
			return nil, fmt.Errorf("chart %s not found: name a chart's folder or archive, repo/name, a URL or an oci:// reference", path)
		}
		folder, err := os.MkdirTemp("", "dekube-chart-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		if path, err = l.download(ctx, settings, folder, progress); err != nil {
			return nil, fmt.Errorf("chart %s is not a path here, and cannot be fetched: %w: check its name and --version, and `helm repo list` or your login",
				withoutPassword(l.Chart), err)
		}
	}
	c, err := l.open(path)
	if err == nil && l.DependencyUpdate && len(missingDependencies(c)) > 0 {
		if err := l.updateDependencies(settings, path, progress); err != nil {
			return nil, fmt.Errorf("fetching the dependencies of %s: %w", l.Chart, err)
		}
		c, err = l.open(path)
	}
	if err == nil && l.Dependency != nil {
		err = l.addDependencies(ctx, c, settings, progress)
	}
	if err != nil {
		return nil, err
	}
	if missing := missingDependencies(c); len(missing) > 0 {
		return nil, fmt.Errorf("chart %s depends on %s, which its charts/ folder lacks: add --dependency-update, or run `helm dependency build`",
			c.Name(), strings.Join(missing, ", "))
	}
	return c, nil
}

func (l Location) addDependencies(ctx context.Context, c *helmchart.Chart, settings *helmcli.EnvSettings, progress io.Writer) error {
	wanted := c.Metadata.Dependencies
	if c.Lock != nil {
		wanted = slices.Concat(c.Lock.Dependencies, wanted)
	}
	for _, d := range wanted {
		if !slices.Contains(missingDependencies(c), d.Name) {
			continue
		}
		at, err := l.Dependency(d.Repository, d.Name, d.Version)
		var dependency *helmchart.Chart
		if err == nil {
			dependency, err = at.load(ctx, settings, progress)
		}
		if err != nil {
			return fmt.Errorf("chart %s depends on %s: %w", c.Name(), d.Name, err)
		}
		c.AddDependency(dependency)
	}
	return nil
}

func (l Location) open(path string) (*helmchart.Chart, error) {
	c, err := loader.Load(path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be loaded as a chart: %w: correct it, or use the convert command for plain manifests", withoutPassword(l.Chart), err)
	}
	if c.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s is a library chart, which has nothing to install: convert a chart that uses it", c.Name())
	}
	return c, nil
}

func missingDependencies(c *helmchart.Chart) (names []string) {
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(d *helmchart.Chart) bool { return d.Name() == wanted.Name }) {
			names = append(names, wanted.Name)
		}
	}
	return names
}

func (l Location) download(ctx context.Context, settings *helmcli.EnvSettings, folder string, progress io.Writer) (string, error) {
	client, err := l.registryClient(settings, progress)
	if err != nil {
		return "", err
	}
	if l.Version, err = l.exactVersion(ctx, settings); err != nil {
		return "", err
	}
	if l.Version == "" && l.Devel {
		l.Version = ">0.0.0-0"
	}
	getters := getter.All(settings)
	if l.Repo != "" {
		l.Chart, err = repo.FindChartInAuthAndTLSAndPassRepoURL(l.Repo, l.Username, l.Password, l.Chart, l.Version,
			l.CertFile, l.KeyFile, l.CAFile, l.Insecure, l.PassCredentials, getters)
		if err != nil {
			return "", errors.New(strings.ReplaceAll(err.Error(), l.Repo, withoutPassword(l.Repo)))
		}
		// The index may point anywhere, and the credentials are the repository's.
		if !l.PassCredentials && !sameOrigin(l.Repo, l.Chart) {
			l.Username, l.Password = "", ""
		}
	}
	fetcher := downloader.ChartDownloader{
		Out: progress, Getters: getters, RegistryClient: client,
		RepositoryConfig: settings.RepositoryConfig, RepositoryCache: settings.RepositoryCache,
		Options: []getter.Option{
			getter.WithBasicAuth(l.Username, l.Password), getter.WithPassCredentialsAll(l.PassCredentials),
			getter.WithTLSClientConfig(l.CertFile, l.KeyFile, l.CAFile), getter.WithInsecureSkipVerifyTLS(l.Insecure),
			getter.WithPlainHTTP(l.PlainHTTP), getter.WithRegistryClient(client),
		},
	}
	path, _, err := fetcher.DownloadTo(l.Chart, l.Version, folder)
	if err != nil {
		return "", errors.New(strings.ReplaceAll(err.Error(), l.Chart, withoutPassword(l.Chart)))
	}
	return path, nil
}

func (l Location) updateDependencies(settings *helmcli.EnvSettings, folder string, progress io.Writer) error {
	client, err := l.registryClient(settings, progress)
	if err != nil {
		return err
	}
	manager := downloader.Manager{
		Out: progress, ChartPath: folder, Getters: getter.All(settings), RegistryClient: client,
		RepositoryConfig: settings.RepositoryConfig, RepositoryCache: settings.RepositoryCache,
	}
	return manager.Update()
}

func (l Location) registryClient(settings *helmcli.EnvSettings, progress io.Writer) (*registry.Client, error) {
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true), registry.ClientOptWriter(progress),
		registry.ClientOptCredentialsFile(settings.RegistryConfig), registry.ClientOptBasicAuth(l.Username, l.Password),
	}
	if l.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	if l.anonymous() {
		options = append(options, registry.ClientOptAuthorizer(auth.Client{}))
	}
	secured, err := transport.TLSConfigFor(&transport.Config{
		TLS: transport.TLSConfig{CAFile: l.CAFile, CertFile: l.CertFile, KeyFile: l.KeyFile, Insecure: l.Insecure},
	})
	if err != nil {
		return nil, err
	}
	if secured != nil {
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: secured, Proxy: http.ProxyFromEnvironment}}
		options = append(options, registry.ClientOptHTTPClient(client))
	}
	return registry.NewClient(options...)
}

// anonymous tells whether a manifest has asked for plain HTTP, over which it must not get a saved login sent.
func (l Location) anonymous() bool { return l.Fetched && l.PlainHTTP }

func sameOrigin(a, b string) bool {
	first, errFirst := url.Parse(a)
	second, errSecond := url.Parse(b)
	return errFirst == nil && errSecond == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

func withoutPassword(reference string) string {
	if parsed, err := url.Parse(reference); err == nil && parsed.User != nil {
		return parsed.Redacted()
	}
	return reference
}
