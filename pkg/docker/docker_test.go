package docker

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dekube/internal/property"
)

// standIn puts a docker command on PATH whose Compose runs a script, and serves an engine of a version.
func standIn(t *testing.T, engine, compose string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\n"+compose+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir) // A socket's path must be short.
	t.Setenv("PATH", dir)
	t.Setenv("DOCKER_CONTEXT", "")
	t.Setenv("DOCKER_HOST", "unix://engine")
	if engine == "" {
		return
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", "engine")
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"Version": %q}`, engine)
	})}}
	server.Start()
	t.Cleanup(server.Close)
}

func TestConnectNamesWhatIsMissing(t *testing.T) {
	for _, c := range []struct{ engine, compose, want string }{
		{"", "echo 5.0.0", "start Docker"},
		{"19.03.15", "echo 5.0.0", "upgrade Docker"},
		{"26.1.5+dfsg1", "exit 1", "install it"},
		{"26.1.5+dfsg1", "echo v2.20.2", "this is 2.20.2: upgrade it"},
		{"26.1.5+dfsg1", "echo 2.40.3-desktop.1", "release 26"},
		{"20.10.24", "echo dev", "release 20.1"},
	} {
		t.Run(c.want, func(t *testing.T) {
			standIn(t, c.engine, c.compose)
			e, err := ConnectWithCompose(t.Context())
			if err == nil {
				err = fmt.Errorf("release %v", e.Release())
			}
			if !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
				t.Error(err)
			}
		})
	}
}

func TestFramesJoinToTheirText(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var stream []byte
		parts := rapid.SliceOf(rapid.String()).Draw(t, "parts")
		for i, part := range parts {
			stream = append(binary.BigEndian.AppendUint32(append(stream, byte(1+i%2), 0, 0, 0), uint32(len(part))), part...)
		}
		if got := demultiplex(stream); got != strings.Join(parts, "") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAPartJoinsTheOldNetwork(t *testing.T) {
	m, err := parseModel(`{"name": "p",
		"services": {"db": {}, "hook": {"command": ["$$x"], "depends_on": {"db": {}}, "dns": ["10.1.0.10"],
			"networks": {"default": {"ipv4_address": "10.1.0.5"}}, "volumes": [{"source": "used", "target": "/d"}]}},
		"networks": {"default": {"name": "p_default", "ipam": {"config": [{"subnet": "10.1.0.0/22"}]}}},
		"volumes": {"used": {}, "other": {}}}`)
	if err != nil {
		t.Fatal(err)
	}
	part, err := m.Part([]string{"hook"}, []Network{{Name: "p_default"}})
	const want = `{"name":"p","services":{"hook":{"command":["$$x"],"depends_on":{},"networks":{"default":{}},"volumes":[{"source":"used","target":"/d"}]}},` +
		`"networks":{"default":{"external":true,"name":"p_default"}},"volumes":{"used":{}}}`
	if string(part) != want || err != nil {
		t.Errorf("got %s, %v", part, err)
	}
}
