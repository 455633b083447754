package build_test

import (
	"strings"
	"testing"

	. "dekube/internal/converttest"
	"dekube/pkg/builtin"
)

func pod(kind, name, spec string) string {
	return Object("v1", kind, name, "spec: {"+spec+"}")
}

var shop = []string{
	pod("Pod", "api", "initContainers: [{name: a, image: 'example.com/shop/api:2'}], containers: [{name: b, image: 'example.com/shop/api:1', imagePullPolicy: Always}]"),
	pod("Pod", "worker", "containers: [{name: c, image: 'example.com/shop/api@sha256:"+strings.Repeat("a", 64)+"'}]"),
	pod("Pod", "a-job", "restartPolicy: Never, containers: [{name: c, image: example.com/shop/api}]"),
	pod("Pod", "other", "containers: [{name: c, image: example.com/shop/api-docs}]"),
	pod("Pod", "cache", "containers: [{name: c, image: 'docker.io/library/redis:7'}]"),
}

func TestEveryContainerGetsTheOneBuild(t *testing.T) {
	f, project := Convert(t, `build:
  example.com/shop/api:9: {context: ../api, args: {A: b}, sync: [{path: ../api/src, target: /app}]}
  redis: {context: ./redis}
  example.com/shop/apj: {context: .}`, shop...)
	api := project.Services["api"]
	var users, builders []string
	for _, name := range project.ServiceNames() {
		if s := project.Services[name]; s.Image == api.Image && s.PullPolicy == "never" {
			if users = append(users, name); s.Build != nil {
				builders = append(builders, name)
			}
		}
	}
	Equal(t, "the image's services", users, []string{"a-job", "api", "api-init-a", "worker"})
	Equal(t, "those that build", builders, []string{"api"})
	Equal(t, "the context", api.Build.Context, "../api")
	Equal(t, "the name", strings.HasPrefix(api.Image, "dekube.invalid/api:"), true)
	Equal(t, "what is not rebuilt", api.Develop.Watch[1].Ignore, []string{"src"})
	Equal(t, "the worker's sync", project.Services["worker"].Develop.Watch[0].Target, "/app")
	Equal(t, "another image", project.Services["other"].Image, "example.com/shop/api-docs")
	Equal(t, "a short name", project.Services["cache"].Build.Context, "./redis")
	f.WantReported("build-unused", `"example.com/shop/api"`)
}

func TestFaults(t *testing.T) {
	for settings, want := range map[string]string{
		"build: {Bad Name: {context: .}}":                          "not an image's name",
		"build: {api: {}}":                                         "needs a context",
		"build: {api: {context: .}, 'api:1': {context: .}}":        "the same image",
		"build: {api: {context: ., sync: [{path: a, target: b}]}}": "absolute target",
	} {
		Fails(t, New(t, settings).Try(shop...), want)
	}
	f := New(t, "build: {redis: {context: .}}")
	f.Pipeline = builtin.Swarm
	Fails(t, f.Try(shop...), "cannot build")
}
