package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"dekube/pkg/config"
	"dekube/pkg/source/listed"
)

func (a *App) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert",
		Short: "Convert manifests to a Compose project",
		Long: `Convert manifests, a kustomization or a helmfile to a Compose project. The inputs may be combined.

Of a folder, every .yaml, .yml and .json file is read, at any depth, except in hidden folders.
A malformed file is skipped, the rest is written, and the exit code is 3.

With no input, it converts again from the sources in dekube.yaml.`,
		Example: `  # A folder of manifests
  kubectl dekube convert -f k8s/ --output-dir local

  # What another tool prints
  jsonnet main.jsonnet | kubectl dekube convert -f - -n shop

  # A kustomize overlay, and a Secret that it expects to exist
  kubectl dekube convert -k overlays/dev -f db-secret.yaml

  # One environment of a helmfile
  kubectl dekube convert --helmfile-dir deploy -e local`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("put -f before each file or folder: -f " + args[0])
			}
			return nil
		},
	}
	var (
		paths, folders          []string
		kustomization, releases config.Source
		namespace               string
	)
	flags := cmd.Flags()
	flags.StringArrayVarP(&paths, "filename", "f", nil, "a file or folder of manifests, or - for standard input (repeatable)")
	flags.StringArrayVar(&folders, "from-dir", nil, "a folder of manifests (repeatable)")
	flags.StringVarP(&kustomization.Kustomize, "kustomize", "k", "", "a folder with a kustomization to build")
	flags.StringVar(&releases.Helmfile, "helmfile-dir", "", "a folder with a helmfile, which your own helmfile program renders")
	flags.StringVarP(&releases.Environment, "environment", "e", "", "the helmfile's environment")
	flags.StringVarP(&namespace, "namespace", "n", "", "namespace of the objects that name none")
	conversion := a.conversionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkNamespace(namespace); err != nil {
			return err
		}
		if releases.Helmfile == "" && releases.Environment != "" {
			return errors.New("-e chooses the environment of a helmfile: add --helmfile-dir")
		}
		var input listed.Source
		for _, entry := range []config.Source{releases, kustomization, {Manifests: append(folders, paths...)}} {
			if entry.Namespace = namespace; entry.Helmfile+entry.Kustomize != "" || len(entry.Manifests) > 0 {
				input.Given = append(input.Given, entry)
			}
		}
		if input.Repeats() && namespace != "" {
			return errors.New("-n needs an input: name it with -f, --from-dir, -k or --helmfile-dir, or change sources in dekube.yaml")
		}
		return conversion.convert(cmd, input)
	}
	return cmd
}
