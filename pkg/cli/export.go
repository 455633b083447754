package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"

	"dekube/pkg/output"
	"dekube/pkg/source"
	"dekube/pkg/source/cluster"
)

// export holds the flags of the export command.
type export struct {
	*conversion
	connection                         *genericclioptions.ConfigFlags
	selector, release, secrets, saveTo string
	allNamespaces                      bool
	source                             cluster.Source
}

func (a *App) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [TYPE/NAME...]",
		Short: "Convert what runs in a cluster to a Compose project",
		Long: `Read a namespace, or a part of it, and convert it to a Compose project. The cluster is only read.

A selection brings the ConfigMaps, Secrets and claims that its pods refer to, and the Services and
Ingresses that lead to them. No other Secret is fetched. Claims start empty.

The project has the cluster's real credentials, so it cannot reach outside this machine until you set
allow_egress: true in its dekube.yaml. Its published ports still work.`,
		Example: `  # A whole namespace
  kubectl dekube export -n shop --output-dir shop

  # One Helm release, without the values of its Secrets
  kubectl dekube export -n shop --release web --secrets=placeholder

  # Two workloads from another cluster, and their manifests too
  kubectl dekube export --context staging -n shop deploy/web sts/db --save-manifests k8s`,
	}
	e := &export{conversion: a.conversionFlags(cmd), connection: kubeFlags(cmd.Flags())}
	flags := cmd.Flags()
	flags.StringVarP(&e.selector, "selector", "l", "", "export only what has these labels, as in app=web,tier!=cache")
	flags.StringVar(&e.release, "release", "", "export only the objects of this Helm release")
	flags.BoolVarP(&e.allNamespaces, "all-namespaces", "A", false, "export every namespace but those of the control plane")
	flags.StringVar(&e.secrets, "secrets", "copy", "what becomes of the values of Secrets: copy or placeholder")
	flags.StringVar(&e.saveTo, "save-manifests", "", "folder to write the cleaned objects to as well, fit for kubectl apply")
	_ = cmd.RegisterFlagCompletionFunc("secrets", cobra.FixedCompletions([]string{"copy", "placeholder"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := e.complete(args); err != nil {
			return err
		}
		err := e.convert(cmd, e)
		if saved := e.source.Saved; saved != nil && (err == nil || errors.Is(err, errPartial)) {
			if err := output.WriteFiles(saved.Path, saved.Files()); err != nil {
				return fmt.Errorf("the project is written, but not the manifests: %w: check --save-manifests", err)
			}
		}
		return err
	}
	return cmd
}

// Read asks the pipeline, which is complete by now, which custom resources are worth reading.
func (e *export) Read(ctx context.Context, env source.Env) (*source.Input, error) {
	e.source.Kinds = e.Pipeline.CustomKinds()
	return e.source.Read(ctx, env)
}

func (e *export) complete(names []string) (err error) {
	s := &e.source
	s.Selection = cluster.Selection{Release: e.release, Names: names}
	s.Placeholders, s.Progress = e.secrets == "placeholder", isTerminal(e.app.Stderr)
	if !s.Placeholders && e.secrets != "copy" {
		return fmt.Errorf("--secrets %q: use copy or placeholder", e.secrets)
	}
	for _, word := range names {
		if typ, name, _ := strings.Cut(word, "/"); typ == "" || name == "" {
			return fmt.Errorf("%q: name an object as TYPE/NAME, such as deployment/web, and a namespace with -n", word)
		}
		if e.allNamespaces {
			return fmt.Errorf("%s is in one namespace: give that with -n, in place of -A", word)
		}
	}
	if e.selector != "" {
		if s.Selection.Labels, err = labels.Parse(e.selector); err != nil {
			return fmt.Errorf("-l %q: %w: write it like app=web,tier!=cache", e.selector, err)
		}
	}
	if e.saveTo != "" {
		s.Saved = &cluster.Folder{Path: e.saveTo, Force: e.Force}
	}
	return e.connect()
}

func (e *export) connect() (err error) {
	s, kubeconfig := &e.source, e.connection.ToRawKubeConfigLoader()
	raw, err := kubeconfig.RawConfig()
	if err == nil {
		s.Config, err = e.connection.ToRESTConfig()
	}
	// With nothing to go by, client-go falls back on a port of this machine, where no cluster is.
	if err == nil && s.Config.Host == clientcmd.ClusterDefaults.Server && raw.CurrentContext+*e.connection.Context+*e.connection.APIServer == "" {
		return errors.New("no cluster is chosen: set KUBECONFIG, or pass --kubeconfig or --context")
	}
	if err != nil {
		return fmt.Errorf("cannot use the kubeconfig: %w: `kubectl config get-contexts` lists its contexts", err)
	}
	s.Context = cmp.Or(*e.connection.Context, raw.CurrentContext, "default")
	if e.allNamespaces {
		return nil
	}
	if s.Namespace, _, err = kubeconfig.Namespace(); err != nil {
		return err
	}
	return checkNamespace(s.Namespace)
}
