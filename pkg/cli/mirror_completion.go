package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
)

func (m *mirrorSelection) addCompletions(cmd *cobra.Command) {
	cmd.ValidArgsFunction = m.completeSources
	for name, complete := range map[string]cobra.CompletionFunc{
		"to": m.completeTargets, "to-context": completeContexts, "rules": completeYAMLFiles, "resource-types": m.completeTypes,
	} {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails only for a flag that does not exist.
	}
}

// completeTargets completes the last item of a list, with the namespaces of the cluster that gets the copies.
func (m *mirrorSelection) completeTargets(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	names := []string{earlier + "all", earlier + "all-labeled"}
	if client, err := m.client(m.targetConnection()); err == nil {
		names = append(names, namesIn(cmd.Context(), client, cluster.Collection{Kind: cluster.Namespace}, earlier)...)
	}
	return startingWith(typed, names)
}

// completeSources completes a type, and after its slash a name.
func (m *mirrorSelection) completeSources(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	typeName, _, hasType := strings.Cut(typed, "/")
	if !hasType {
		types := []string{"secret", "configmap"}
		if typed != "" {
			types = append(types, m.namespacedTypes()...)
		}
		for i := range types {
			types[i] += "/"
		}
		types, directive := startingWith(typed, types)
		return types, directive | cobra.ShellCompDirectiveNoSpace
	}
	kind, kindErr := cluster.Kinds{Mapper: m.connection.ToRESTMapper}.ByName(typeName)
	namespace, _, namespaceErr := m.connection.ToRawKubeConfigLoader().Namespace()
	client, clientErr := m.client(m.connection)
	if kindErr != nil || namespaceErr != nil || clientErr != nil {
		return startingWith(typed, nil)
	}
	return startingWith(typed, namesIn(cmd.Context(), client, cluster.Collection{Kind: kind, Namespace: namespace}, typeName+"/"))
}

func (m *mirrorSelection) completeTypes(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return startingWith(typed, m.namespacedTypes())
}

// namespacedTypes returns nothing if there is no cluster, or no right to ask it.
func (m *mirrorSelection) namespacedTypes() (names []string) {
	*m.connection.Timeout = completionTimeout.String()
	discovery, err := m.connection.ToDiscoveryClient()
	if err != nil {
		return nil
	}
	lists, _ := discovery.ServerPreferredNamespacedResources()
	for _, list := range lists {
		for _, resource := range list.APIResources {
			names = append(names, resource.Name)
		}
	}
	return names
}

func namesIn(ctx context.Context, client *cluster.Client, of cluster.Collection, prefix string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	_, _ = client.List(ctx, of, func(m *mirror.Meta) { names = append(names, prefix+m.Name) })
	return names
}
