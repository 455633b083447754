package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/cluster"
	"dekube/pkg/mirror/watch"
	"dekube/pkg/report"
	"dekube/pkg/rules"
	"dekube/pkg/source/chart"
)

// mirrorSelection is the flags that say what is mirrored, and where to.
type mirrorSelection struct {
	app        *App
	connection *genericclioptions.ConfigFlags
	flags      *pflag.FlagSet

	allNamespaces bool
	selector      string
	types, files  []string
	chart         chart.Source

	to                    []string
	toSelector, toContext string
	rulesPath, name       string
	options               mirror.Options

	// deleting is set by mirror delete, whose sources need no targets.
	deleting bool

	// The rest is set by job.
	namespace string
	ruleFile  *watch.RuleFile
	report    report.Report
}

func (a *App) mirrorSelectionFlags(cmd *cobra.Command) *mirrorSelection {
	flags := cmd.PersistentFlags()
	m := &mirrorSelection{app: a, connection: kubeFlags(flags), flags: flags}
	flags.BoolVarP(&m.allNamespaces, "all-namespaces", "A", false, "trust sources in every namespace")
	flags.StringVarP(&m.selector, "selector", "l", "", "mirror the objects that match a label selector")
	flags.StringSliceVar(&m.types, "resource-types", nil, "kinds to look among besides Secrets and ConfigMaps, such as ingresses")
	flags.StringArrayVarP(&m.files, "filename", "f", nil, "mirror the objects in a file or folder, or - for standard input (repeatable)")
	flags.StringVar(&m.chart.Location.Chart, "chart", "", "mirror the objects that a Helm chart renders")
	flags.StringVar(&m.chart.Release, "release", "", "name by which the copies of --chart or -f know their origin (default: the chart's or the folder's)")
	flags.StringVar(&m.chart.Location.Version, "version", "", "with --chart, version of the chart (default: the latest)")
	flags.StringVar(&m.chart.Location.Repo, "repo", "", "with --chart, URL of the repository that has the chart")
	flags.StringSliceVar(&m.chart.Values.ValueFiles, "values", nil, "with --chart, a YAML file or URL with values (repeatable)")
	flags.StringArrayVar(&m.chart.Values.Values, "set", nil, "with --chart, set values, as key1=val1,key2=val2 (repeatable)")
	flags.StringArrayVar(&m.chart.Values.StringValues, "set-string", nil, "with --chart, set values that stay strings (repeatable)")
	flags.StringArrayVar(&m.to, "to", nil, "target namespaces, with commas between: names, globs, all or all-labeled (repeatable)")
	flags.StringVar(&m.toSelector, "to-selector", "", "target the namespaces that match a label selector; with --to, only those among them")
	flags.StringVar(&m.toContext, "to-context", "", "kubeconfig context of the cluster that gets the copies")
	flags.StringVar(&m.rulesPath, "rules", "", "a file of transform rules, applied after each source's own")
	flags.StringVar(&m.name, "name", "", "name of each copy, as a template such as '{{.SourceName}}-copy' (default: the source's name)")
	flags.BoolVar(&m.options.Strict, "strict", false, "block a copy if any of its rules fails")
	flags.IntVar(&m.options.MaxTargets, "max-targets", mirror.DefaultMaxTargets, "refuse a source that has more targets than this")
	m.addCompletions(cmd)
	return m
}

// pruneFlag adds --prune, which has a third meaning when it is left out.
func (m *mirrorSelection) pruneFlag(cmd *cobra.Command) {
	const usage = "with --to, also delete the copies that this run leaves out; --prune=false deletes nothing at all"
	cmd.Flags().BoolFunc("prune", usage, func(text string) error {
		prune, err := strconv.ParseBool(text)
		if m.options.Prune = mirror.PruneNothing; prune {
			m.options.Prune = mirror.PruneAll
		}
		return err
	})
}

func (m *mirrorSelection) notify(sentence string) { _, _ = fmt.Fprintln(m.app.Stderr, sentence) }

func (m *mirrorSelection) rendered() bool { return len(m.files) > 0 || m.chart.Location.Chart != "" }

// check finds the flags that cannot go together, before any request is made.
func (m *mirrorSelection) check(args []string) error {
	for _, name := range []string{"version", "repo", "values", "set", "set-string"} {
		if m.flags.Changed(name) && m.chart.Location.Chart == "" {
			return fmt.Errorf("--%s needs --chart", name)
		}
	}
	// A variable that a script has left empty must not widen the run.
	for _, name := range []string{"selector", "to-selector", "to-context", "rules", "chart", "name", "release"} {
		if flag := m.flags.Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	switch {
	case len(m.files) > 0 && m.chart.Location.Chart != "", m.rendered() && len(args) > 0:
		return errors.New("name the sources in one way: TYPE/NAME, -f or --chart")
	case m.chart.Release != "" && !m.rendered():
		return errors.New("--release needs --chart or -f")
	case m.rendered() && m.allNamespaces:
		return errors.New("-A is for sources in the cluster: leave it out with -f or --chart")
	case m.options.MaxTargets < 1:
		return errors.New("--max-targets: give 1 or more")
	}
	return checkNamespace(*m.connection.Namespace)
}

// job turns the flags and arguments into a job, which has not read the copies yet.
func (m *mirrorSelection) job(ctx context.Context, args []string) (job *apply.Job, err error) {
	if err := m.check(args); err != nil {
		return nil, err
	}
	scope := &apply.Scope{Options: m.options}
	if err := m.readOptions(scope); err != nil {
		return nil, err
	}
	if m.namespace, _, err = m.connection.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, err
	}
	if !m.allNamespaces {
		scope.Namespace = m.namespace
	}
	job = &apply.Job{Scope: scope, Notify: m.notify}
	target := m.targetConnection()
	if job.Target, err = m.client(target); err != nil {
		return nil, err
	}
	if m.rendered() {
		return job, m.readRendered(ctx, scope, cluster.Kinds{Mapper: target.ToRESTMapper})
	}
	if err := m.readArguments(scope, args, cluster.Kinds{Mapper: m.connection.ToRESTMapper}); err != nil {
		return nil, err
	}
	if scope.Client = job.Target; target != m.connection {
		if scope.Client, err = m.client(m.connection); err != nil {
			return nil, err
		}
		return job, job.TellClustersApart(ctx)
	}
	return job, nil
}

func (m *mirrorSelection) readOptions(scope *apply.Scope) (err error) {
	options := &scope.Options
	options.Origin, options.Cache = mirror.Annotated, rules.NewCache()
	if scope.Selector, err = parseSelector("--selector", m.selector); err != nil {
		return err
	}
	if m.flags.Changed("to") || m.toSelector != "" {
		narrowing, err := parseSelector("--to-selector", m.toSelector)
		if err != nil {
			return err
		}
		list := strings.Join(m.to, ",")
		if m.flags.Changed("to") && strings.Trim(list, ", \t\r\n") == "" {
			return errors.New("--to is empty: give names or globs of namespaces")
		}
		if options.Targets, err = mirror.ParseTargets(list, narrowing); err != nil {
			return fmt.Errorf("--to: %w", err)
		}
		if options.Origin = mirror.AdHoc; scope.Selector != nil {
			options.Selector = scope.Selector.String()
		}
	}
	// Another run over the same annotations would undo what --name and --rules do.
	shared := options.Targets == nil && !m.rendered() && m.toContext == "" && !m.deleting
	if m.name != "" {
		if shared {
			return fmt.Errorf("--name needs --to or --to-selector: an annotated source has the name of its copies in %s", mirror.KeyTargetName)
		}
		if options.Name, err = rules.ParseTemplate(m.name); err != nil {
			return fmt.Errorf("--name: %w", err)
		}
	}
	if m.rulesPath == "" {
		return nil
	}
	if shared {
		return fmt.Errorf("--rules needs --to or --to-selector: an annotated source has its rules in %s", mirror.KeyTransform)
	}
	m.ruleFile = &watch.RuleFile{Path: m.rulesPath}
	options.Rules, err = m.ruleFile.Read()
	return err
}

func parseSelector(flag, text string) (labels.Selector, error) {
	if text == "" {
		return nil, nil
	}
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return selector, nil
}

func (m *mirrorSelection) targetConnection() *genericclioptions.ConfigFlags {
	if m.toContext == "" {
		return m.connection
	}
	from, to := m.connection, genericclioptions.NewConfigFlags(true)
	to.Context, to.KubeConfig, to.CacheDir, to.Timeout = &m.toContext, from.KubeConfig, from.CacheDir, from.Timeout
	// Whoever acts as another user does so in both clusters.
	to.Impersonate, to.ImpersonateGroup, to.ImpersonateUID = from.Impersonate, from.ImpersonateGroup, from.ImpersonateUID
	return to
}

func (m *mirrorSelection) client(connection *genericclioptions.ConfigFlags) (*cluster.Client, error) {
	config, err := connection.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent = programName + "/" + Version
	config.WarningHandler = rest.NewWarningWriter(m.app.Stderr, rest.WarningWriterOptions{Deduplicate: true})
	return cluster.New(config)
}

// readArguments takes what kubectl get does: TYPE/NAME..., or TYPE[,TYPE...] [NAME...].
func (m *mirrorSelection) readArguments(scope *apply.Scope, args []string, kinds cluster.Kinds) error {
	var types []string
	if len(args) == 0 {
		types = m.searchedTypes()
	} else if !strings.Contains(args[0], "/") {
		types, args = strings.Split(args[0], ","), args[1:]
	}
	if err := addKinds(scope, kinds, types); err != nil {
		return err
	}
	switch {
	case len(args) == 0 && scope.Selector == nil && scope.Options.Targets != nil:
		return errors.New("name the objects to mirror with TYPE/NAME, -l, -f or --chart: annotated sources have their own targets")
	case len(args) == 0:
		return nil
	case scope.Selector != nil || m.allNamespaces:
		return errors.New("objects that are named are in one namespace, and need no selector: leave out -l and -A")
	}
	scope.Names = map[mirror.Ref]bool{}
	for _, arg := range args {
		name, named := arg, scope.Kinds
		if types == nil {
			typeName, rest, _ := strings.Cut(arg, "/")
			if rest == "" {
				return fmt.Errorf("%q: write it as TYPE/NAME, such as secret/db", arg)
			}
			kind, err := kinds.ByName(typeName)
			if err != nil {
				return err
			}
			name, named = rest, []mirror.Kind{kind}
			scope.AddKind(kind)
		}
		if name == "" || len(content.IsPathSegmentName(name)) > 0 {
			return fmt.Errorf("%q does not name an object: write TYPE/NAME, and give its namespace with -n", arg)
		}
		for _, kind := range named {
			scope.Names[mirror.Ref{Kind: kind, Namespace: m.namespace, Name: name}] = true
		}
	}
	return nil
}

func (m *mirrorSelection) searchedTypes() []string {
	return slices.Concat([]string{mirror.Secret.Resource, mirror.ConfigMap.Resource}, m.types)
}

func addKinds(scope *apply.Scope, kinds cluster.Kinds, names []string) error {
	for _, name := range names {
		kind, err := kinds.ByName(name)
		if err != nil {
			return err
		}
		// Two versions of one kind are the same objects.
		if !slices.ContainsFunc(scope.Kinds, func(k mirror.Kind) bool { return k.GroupKind() == kind.GroupKind() }) {
			scope.AddKind(kind)
		}
	}
	return nil
}
