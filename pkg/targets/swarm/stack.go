package swarm

import (
	"cmp"
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/revision"
)

// format is the first version of the Compose file format that has all that a stack here uses.
const format = "3.8"

// longestStackName leaves room for the name of a service, or for a file's digest.
const longestStackName = 40

var keyDropped = report.Code{
	ID: "swarm-key-dropped", Severity: report.Warning,
	Title:  "A service from an extension or dekube.yaml has a key that a stack cannot have, so it is dropped",
	Remedy: "Use the keys of Compose file format 3.8.",
}

// stackKeys are the keys of a service that docker stack deploy acts on.
var stackKeys = strings.Fields(`cap_add cap_drop command configs credential_spec deploy dns dns_search entrypoint env_file
	environment extra_hosts healthcheck hostname image init isolation labels logging networks ports read_only secrets
	stdin_open stop_grace_period stop_signal sysctls tmpfs tty ulimits user volumes working_dir`)

// finish words every service as docker stack deploy reads it, whichever step has made it.
func (p *project) finish(revisions *revision.Revisions) error {
	if len(p.Project.Name) > longestStackName {
		return p.Config.Errorf([]string{"name"}, "a stack's name has at most %d characters: set a shorter one", longestStackName)
	}
	p.Project.Version = format
	private := &privateNames{format, map[string]map[string]any{}, map[string]model.FileSource{}}
	p.applyRevisions(revisions, private)
	pods, containers := map[string]*kube.Pod{}, map[string]*kube.Container{}
	for _, pod := range p.Plan.Pods {
		for _, c := range pod.Containers {
			pods[c.Service], containers[c.Service] = pod, c
		}
	}
	for _, name := range p.Project.ServiceNames() {
		service := p.Project.Services[name]
		service.Deploy = cmp.Or(service.Deploy, &model.Deploy{})
		personalize(p.Secrets, service, pods[name], containers[name])
		p.withholdPorts(name, service)
		p.forwardPorts(name, service, pods[name])
	}
	files := newFiles(p.Input, revisions.State, private)
	for _, name := range p.Project.ServiceNames() {
		service := p.Project.Services[name]
		service.Deploy = cmp.Or(service.Deploy, &model.Deploy{})
		if err := files.mount(name, service); err != nil {
			return err
		}
		publish(service)
		restartPolicy(service)
		p.dropKeys(name, service)
	}
	p.rename()
	return private.write(p.Project)
}

// restartPolicy moves Compose's restart key to deploy, under what the user has set there. A Job is a
// service whose task is not replaced when it succeeds, and not a replicated-job, which every deploy
// would run again.
func restartPolicy(service *model.Service) {
	policy, update := &service.Deploy.RestartPolicy, &service.Deploy.UpdateConfig
	condition, attempts, _ := strings.Cut(service.Restart, ":")
	service.Restart = ""
	if condition = map[string]string{"no": "none", onFailure: onFailure}[condition]; condition == "" {
		return
	}
	policy.Condition, policy.MaxAttempts = cmp.Or(policy.Condition, condition), cmp.Or(policy.MaxAttempts, model.Plain(attempts))
	if !service.Overridden["deploy.update_config"] {
		*update = model.UpdateConfig{}
	}
	update.Parallelism, update.FailureAction = cmp.Or(update.Parallelism, "0"), cmp.Or(update.FailureAction, keepGoing)
}

// dropKeys removes what a stack cannot have. Our own steps' order and lack of a network go unsaid.
func (p *project) dropKeys(name string, service *model.Service) {
	if service.DependsOn = nil; service.NetworkMode == "none" {
		service.NetworkMode = ""
	}
	own := *service
	own.Volumes, own.Configs, own.Secrets, own.Environment = nil, nil, nil, nil // Large, and allowed.
	for pair := range slices.Chunk(own.Tree().Content, 2) {
		if key := pair[0].Value; !slices.Contains(stackKeys, key) && !strings.HasPrefix(key, "x-") {
			p.Report.Add(keyDropped, service.Origin.Object, "", "service %s: %s", name, key)
			_ = service.Set(key, nil) // Any key can be removed.
		}
	}
}

// Up gives the command that deploys the stack. If a service is pinned, it first labels the node that
// it runs against, unless some node has the label.
func (Target) Up(project *model.Project, secrets *redact.Index) string {
	command, pin, pinned := "docker stack deploy --prune -c "+model.ShellWord(project.File), Pin(project), false
	if _, needed := project.Files[project.SecretsFolder+namesFile]; needed {
		command += " -c " + model.ShellWord(project.SecretsFolder+namesFile)
	}
	for _, name := range project.ServiceNames() {
		service := project.Services[name]
		if needsOverlay(service.PrivatePart(secrets)) {
			command += " -c " + model.ShellWord(overlayFile(project.SecretsFolder, name))
		}
		pinned = pinned || slices.Contains(service.Deploy.Placement.Constraints, pin)
	}
	command += " " + project.Name
	if !pinned {
		return command
	}
	label := pinLabel(project) + "=true"
	return "{ docker node ls -q -f node.label=" + label + " | grep -q . || docker node update --label-add " + label +
		` "$(docker info -f '{{.Swarm.NodeID}}')"; } && ` + command
}
