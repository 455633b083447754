package cli

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/spf13/cobra"

	"dekube/pkg/config"
	"dekube/pkg/source/chart"
	"dekube/pkg/source/listed"
)

func (a *App) chartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chart [[NAME] CHART]",
		Short: "Convert a Helm chart to a Compose project",
		Long: `Render a chart as "helm template" does, and convert it to a Compose project. No cluster is needed.

CHART is a folder, a .tgz archive, repo/name, a URL or an oci:// reference. Repositories and registry
logins are Helm's own. NAME is the release, and defaults to the chart's name.

Passwords and certificates that the chart generates are kept from the first run. A value that you set wins.

Without a chart, it converts again from the sources in dekube.yaml, with the last --set values.`,
		Example: `  # A chart in a folder
  kubectl dekube chart ./shop --output-dir local

  # A release named db, with values
  kubectl dekube chart db bitnami/postgresql -f values.yaml --set auth.database=shop

  # A chart that expects a Secret to exist
  kubectl dekube chart ./shop --set existingSecret=db --manifest db-secret.yaml`,
		Args: chartArguments,
	}
	input, conversion := chartFlags(cmd), a.conversionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from, err := input.complete(args)
		if err != nil {
			return err
		}
		return conversion.convert(cmd, from)
	}
	return cmd
}

func chartArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 2 {
		return fmt.Errorf("name one chart, with the name of the release before it if you wish: %s", cmd.UseLine())
	}
	return nil
}

// chartInput holds the flags that name a chart and its values.
type chartInput struct {
	entry  config.Source
	source listed.Source
}

// complete takes [[NAME] CHART]. Without a chart, the source converts again.
func (c *chartInput) complete(args []string) (listed.Source, error) {
	if len(args) == 0 {
		if !reflect.ValueOf(c.entry).IsZero() {
			return c.source, errors.New("these flags need a chart: name one, or change sources in dekube.yaml")
		}
		return c.source, nil
	}
	if c.entry.Chart = args[len(args)-1]; len(args) == 2 {
		c.entry.Release = args[0]
	}
	if c.entry.Chart == "" {
		return c.source, errors.New("the chart's name is empty: name a folder, an archive, repo/name or a URL")
	}
	c.source.Given = []config.Source{c.entry}
	return c.source, checkNamespace(c.entry.Namespace)
}

func chartFlags(cmd *cobra.Command) *chartInput {
	c := &chartInput{}
	flags, s := cmd.Flags(), &c.entry
	flags.StringSliceVarP((*[]string)(&s.Values), "values", "f", nil, "a YAML file or URL with values (repeatable)")
	flags.StringArrayVar(&c.source.Set.Values, "set", nil, "set values, as key1=val1,key2=val2 (repeatable)")
	flags.StringArrayVar(&c.source.Set.StringValues, "set-string", nil, "set values that stay strings (repeatable)")
	flags.StringArrayVar(&c.source.Set.FileValues, "set-file", nil, "set values to the content of files, as key=path (repeatable)")
	flags.StringArrayVar(&c.source.Set.JSONValues, "set-json", nil, "set values from JSON, as key=json (repeatable)")
	flags.StringArrayVar(&c.source.Set.LiteralValues, "set-literal", nil, "set one value to a string, exactly as typed (repeatable)")
	flags.StringVarP(&s.Namespace, "namespace", "n", "", "namespace of the release (default: as Helm chooses it)")
	flags.StringVar(&s.KubeVersion, "kube-version", "", "Kubernetes version that the chart sees (default "+chart.DefaultKubeVersion+")")
	flags.StringSliceVarP((*[]string)(&s.APIVersions), "api-versions", "a", nil, "further API versions that the chart sees")
	flags.BoolVar(&c.source.IsUpgrade, "is-upgrade", false, "render the chart as for an upgrade, with .Release.IsUpgrade set")
	flags.BoolVar(&s.NoHooks, "no-hooks", false, "leave out the chart's hooks")
	flags.BoolVar(&s.SkipTests, "skip-tests", false, "leave out the chart's tests")
	flags.BoolVar(&s.SkipSchema, "skip-schema-validation", false, "do not check values against the chart's schema")
	flags.StringVar(&s.PostRenderer, "post-renderer", "", "a program that edits the rendered manifests")
	flags.StringArrayVar((*[]string)(&s.PostRendererArgs), "post-renderer-args", nil, "an argument for the post-renderer (repeatable)")
	flags.StringArrayVar((*[]string)(&s.Manifests), "manifest", nil, "a file or folder of objects that the chart expects to exist (repeatable)")

	flags.StringVar(&s.Version, "version", "", "version of the chart, or a range (default: the latest)")
	flags.BoolVar(&s.Devel, "devel", false, "count pre-releases when choosing the latest version")
	flags.StringVar(&s.Repo, "repo", "", "URL of the repository that has the chart")
	flags.BoolVar(&s.DependencyUpdate, "dependency-update", false, "fetch the chart's dependencies if some are missing")
	flags.StringVar(&c.source.Login.Username, "username", "", "user name for the repository or registry")
	flags.StringVar(&c.source.Login.Password, "password", "", "password for the repository or registry")
	flags.BoolVar(&c.source.Login.PassCredentials, "pass-credentials", false, "send the credentials to every host that the repository names")
	flags.StringVar(&s.CAFile, "ca-file", "", "CA bundle to check the server's certificate with")
	flags.StringVar(&c.source.Login.CertFile, "cert-file", "", "client certificate for the server")
	flags.StringVar(&c.source.Login.KeyFile, "key-file", "", "key of the client certificate")
	flags.BoolVar(&s.Insecure, "insecure-skip-tls-verify", false, "do not check the server's certificate")
	flags.BoolVar(&s.PlainHTTP, "plain-http", false, "reach the registry over HTTP")

	return c
}
