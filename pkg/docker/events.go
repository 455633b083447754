package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
)

// Event is the start of a container, or a signal to one.
type Event struct {
	Action string
	Actor  struct {
		ID         string
		Attributes struct{ Signal string }
	}
}

// Stops tells whether the event is a signal, and none of those that ask for a reload.
func (e Event) Stops() bool {
	const hup, usr1, usr2 = "1", "10", "12"
	return e.Action == "kill" && !slices.Contains([]string{hup, usr1, usr2}, e.Actor.Attributes.Signal)
}

// Follow calls seen with an empty event once it is connected, and then with each of a project's. It
// returns when the engine goes away or the context ends.
func (e *Engine) Follow(ctx context.Context, project string, seen func(Event)) error {
	filter, _ := json.Marshal(map[string][]string{"type": {"container"}, "event": {"start", "kill"}, "label": {projectLabel + "=" + project}}) // They are texts.
	stream, err := e.request(ctx, "GET /events?filters="+url.QueryEscape(string(filter)), nil)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for events, event := json.NewDecoder(stream), (Event{}); err == nil; err = events.Decode(&event) {
		seen(event)
		event = Event{}
	}
	return cmp.Or(ctx.Err(), errors.New("the Docker engine has gone away"))
}
