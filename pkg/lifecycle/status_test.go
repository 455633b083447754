package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
)

func TestPodsShowAsInKubectl(t *testing.T) {
	// A state is Docker's word, or "ready" or "failed".
	seen := func(state string) observation {
		c := &docker.Container{State: docker.State{Status: state}}
		switch state {
		case "ready":
			c.State.Status = "running"
		case "failed":
			c.State = docker.State{Status: "exited", ExitCode: 3}
		}
		return observation{Container: c, passing: state == "ready", probe: "refused"}
	}
	for _, c := range []struct {
		finite       bool
		states, want string
	}{
		{false, "created created created", "0/2 Pending: container init waits for what comes before it"},
		{false, "ready created created", "0/2 Init:0/1: container init has not finished"},
		{false, "restarting created created", "0/2 Init:CrashLoopBackOff: container init keeps exiting, last with code 0"},
		{false, "exited ready running", "1/2 Running: container main fails its probe: refused"},
		{false, "exited ready ready", "2/2 Running: "},
		{false, "exited ready exited", "1/2 Stopped: container main has stopped with exit code 0"},
		{true, "exited ready failed", "1/2 Error: container main failed with exit code 3"},
		{true, "exited failed exited", "0/2 Completed: "},
	} {
		pod := &inventory.Pod{Service: "main", Finite: c.finite, Containers: []inventory.Container{
			{Name: "init", Service: "init", Init: true, OneShot: true}, {Name: "side", Service: "side"}, {Name: "main", Service: "main", OneShot: c.finite},
		}}
		all := map[string]observation{}
		for i, state := range strings.Fields(c.states) {
			all[pod.Containers[i].Service] = seen(state)
		}
		s := podStatus(pod, all)
		if got := fmt.Sprintf("%d/%d %s: %s", s.ReadyContainers, s.Containers, s.Status, s.Reason); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.states, got, c.want)
		}
	}
}
