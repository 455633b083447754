package extension_test

import (
	"fmt"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	. "dekube/internal/converttest"
	"dekube/internal/property"
	"dekube/pkg/plugin"
)

func TestReadingChangesNothing(t *testing.T) {
	f := withTransform(t, "json.encode([services, entries, ctx.files, ctx.secrets, ctx.configmaps, ctx.manifests, ctx.config])",
		"for name in services.keys(): services[name] = json.decode(json.encode(services[name]))")
	f.Convert(shop...)
	with := f.Read("compose.yml") + f.Read("Caddyfile") + f.Read("secrets/_services/my-service.yml")
	f.Extensions = plugin.Extensions{}
	f.Convert(shop...)
	Equal(t, "the output", with, f.Read("compose.yml")+f.Read("Caddyfile")+f.Read("secrets/_services/my-service.yml"))
}

func TestEverySyntax(t *testing.T) {
	project := withTransform(t, `services["new"] = {"image": "new", "user": 70, "command": "sh -c 'a b'", "entrypoint": [], "init": True,
		"environment": ["A=1=2", "FROM_HOST"], "labels": ["a=b"], "depends_on": {"api": {"condition": "service_started", "required": False}},
		"networks": ["default", "back"], "healthcheck": {"test": "true", "retries": 2}, "dns": "10.0.0.1", "ulimits": {"nofile": 10},
		"ports": ["127.0.0.1:81:80", 82, {"target": 83, "published": "84"}], "mem_limit": 10000000,
		"volumes": ["./data/new:/data:z", "cache:/cache", {"type": "tmpfs", "target": "/tmp"}, "./configmaps/settings:/etc/app:ro"]}`,
		`svc["depends_on"] = ["api"]`).Convert(shop...)
	s := project.Services["new"]
	Equal(t, "commands", fmt.Sprintf("%q %q %t", s.Command, s.Entrypoint, s.Entrypoint != nil), `["sh" "-c" "a b"] [] true`)
	Equal(t, "environment", Environment(s), map[string]string{"A": "1=2", "FROM_HOST": "the host's value"})
	Equal(t, "ports", Ports(s), []string{"127.0.0.1:81:80/tcp", "::82/tcp", ":84:83/tcp"})
	Equal(t, "mounts", Mounts(s), map[string]string{"/data": "./data/new", "/cache": "cache", "/tmp": "", "/etc/app": "./configmaps/settings"})
	Equal(t, "the rest", fmt.Sprintln(s.User, *s.Init, s.HealthCheck.Test, s.DNS, s.Ulimits["nofile"].Single, s.MemLimit, len(s.Networks), s.Labels["a"]),
		"70 true [CMD-SHELL true] [10.0.0.1] 10 10000000 2 b\n")
	// Later steps still work on what the script wrote.
	for _, name := range []string{"new", "my-service"} {
		Equal(t, name+" waits", Waits(project.Services[name]), map[string]string{"api": "started", "fix-permissions": "completed_successfully"})
	}
	Equal(t, "it has a digest", s.Labels["dekube.revision"] != "", true)
}

func TestTextComesBackAsItIs(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		text := rapid.SampledFrom([]string{"", "\n", " a\n"}).Draw(r, "start") +
			rapid.StringOfN(rapid.RuneFrom([]rune("a1 $:{}#-\"'\\\n\té~")), 0, 12, -1).Draw(r, "text")
		s := withTransform(t, "text = "+strconv.Quote(text), `services["new"] = {"image": "a", "command": [text], "environment": {"A": text}}`).
			Convert(shop[3]).Services["new"]
		Equal(r, "the text", [2]string{s.Command[0], Environment(s)["A"]}, [2]string{text, text})
	})
}

func TestAnotherImageHasNoKnownOwner(t *testing.T) {
	f := withTransform(t, `svc["image"] = "other"`)
	f.Convert(shop...)
	f.WantReported("owner-unknown", "service my-service")
}

func TestRemoveAndRename(t *testing.T) {
	f := withTransform(t, `services.pop("api")`, `services["renamed"] = services.pop("my-service")`)
	project := f.Convert(shop...)
	Equal(t, "the old names", project.Services["api"].Name+project.Services["my-service"].Name, "")
	Equal(t, "the variable", Environment(project.Services["renamed"])["pin"], "z9k")
	f.WantHidden("z9k")
}

func TestPortsGoToTheSandbox(t *testing.T) {
	project := withTransform(t, `services["web"]["ports"] = ["81:80"]`).
		Convert(Deployment("web", "shareProcessNamespace: true", ""))
	Equal(t, "ports", Ports(project.Services["web-pod"]), []string{":81:80/tcp"})
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for line, want := range map[string]string{
		`svc["absent"]`:                     `x.star:3: key "absent" not in dict`,
		`ctx.output_dir`:                    "x.star:3: an extension cannot reach the disk",
		`ctx.config["name"] = "a"`:          "x.star:3: cannot insert into frozen",
		`services["../a"] = {}`:             `x.star:1: after transform: "../a" cannot name a service`,
		`services["a"] = 1`:                 "service a: got int, want a dict",
		`svc["command"] = len`:              "service my-service: command: a builtin_function_or_method is not data",
		`svc["labels"] = svc`:               "which are the limits",
		`svc["volumes"] = "a:/a"`:           "volumes: give a list",
		`ctx.files[".git/hooks/a"] = ""`:    "a new file needs a plain path",
		`ctx.files["configmaps/../a"] = ""`: "a new file needs a plain path",
		`entries[0]["stirp_prefix"] = "/"`:  `entry 1: unknown key "stirp_prefix"`,
	} {
		Fails(t, withTransform(t, line).Try(shop...), want)
	}
}

func BenchmarkTransform(b *testing.B) {
	for _, services := range []int{100, 1000} {
		var input []string
		for i := range services {
			input = append(input, Deployment(fmt.Sprint("app-", i), "", "env: [{name: A, value: a}, {name: B, value: b}]"))
		}
		for name, line := range map[string]string{
			"one": `services["app-0"]["user"] = "1"`, "all": `for s in services.values(): s["environment"]["C"] = "c"`, "none": "pass",
		} {
			b.Run(fmt.Sprint(services, "/", name), func(b *testing.B) {
				f := withTransform(b, line)
				for b.Loop() {
					if err := f.Try(input...); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
