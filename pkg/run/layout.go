package run

import (
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/output"
	"dekube/pkg/source"
)

// settleLayout fills in what dekube.yaml leaves open. A first run picks it, and writes it in the new
// dekube.yaml or, if the user has made that file, in the lock.
func settleLayout(cfg *config.Config, folder *output.Folder, composeFile string) {
	l := folder.Lock
	picked := l.Layout
	if l.Fresh && !l.Upgraded {
		if picked = folder.PickLayout(); len(cfg.Volumes) > 0 { // The user has said where the data is.
			picked.VolumeRoot = ""
		}
	}
	cfg.Layout = config.Layout{ComposeFile: composeFile}.Or(cfg.Written).Or(picked).Or(cfg.Layout)
	if !cfg.FirstRun {
		l.Layout = cfg.Written.Or(picked).Without(cfg.Written)
	}
}

// commonFolders are the names that say nothing of the application in them.
var commonFolders = strings.Fields(`k8s kube kubernetes .k8s .kube manifest manifests yaml yamls resources deploy deployment deployments
	config configs infra infrastructure ops devops gitops cluster clusters kustomize base bases overlay overlays helm helmfile chart charts
	rendered release app apps src local dev development test staging prod production default out output build dist compose docker dekube tmp`)

// projectName gives the default name. Where that would be a folder's, and many applications have such
// a folder, it is that of the first one above that tells them apart, with the output folder's.
func projectName(input *source.Input, outputDir string, upgraded bool) string {
	common := func(name string) bool { return slices.Contains(commonFolders, strings.ToLower(name)) }
	if upgraded || input.Folder == "" || input.Folder != "-" && !common(input.Name) {
		return config.ProjectName(input.Name)
	}
	folder, _ := filepath.Abs(input.Folder)
	if input.Folder == "-" {
		folder, _ = filepath.Abs(".")
	}
	for common(filepath.Base(folder)) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	name := filepath.Base(folder)
	if own := source.FolderName(outputDir); own != name && (!common(own) || input.Folder == "-") {
		name += "-" + own
	}
	return config.ProjectName(name)
}
