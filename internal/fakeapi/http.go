package fakeapi

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var verbs = map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}

func parseRequest(r *http.Request, body *unstructured.Unstructured) Request {
	request := Request{Verb: verbs[r.Method]}
	parts := strings.Split(strings.TrimPrefix(r.URL.Path, "/api/v1/"), "/")
	if len(parts) > 2 {
		request.Namespace, parts = parts[1], parts[2:]
	}
	switch request.Resource = parts[0]; {
	case len(parts) > 1:
		request.Name = parts[1]
	case request.Verb == "create":
		request.Name = body.GetName()
	case r.URL.Query().Has("watch"):
		request.Verb = "watch"
	default:
		request.Verb = "list"
	}
	return request
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := &unstructured.Unstructured{}
	_ = json.NewDecoder(r.Body).Decode(&body.Object) // A read has no body.
	request := parseRequest(r, body)
	s.mu.Lock()
	hook := s.hook
	s.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	var answer any
	var err error
	if hook != nil {
		err = hook(request)
	}
	if err == nil && request.Verb == "watch" {
		s.watch(w, r, request.Key)
		return
	}
	if err == nil {
		answer, err = s.answer(request, r.URL.Query(), body)
	}
	if err != nil {
		refusal := apierrors.NewInternalError(err)
		errors.As(err, &refusal)
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		answer = status
		w.WriteHeader(int(status.Code))
	}
	_ = json.NewEncoder(w).Encode(answer) // The client may have gone.
}

func (s *Server) answer(request Request, query url.Values, body *unstructured.Unstructured) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key, resource := request.Key, schema.GroupResource{Resource: request.Resource}
	old := s.objects[key]
	switch {
	case request.Verb == "list":
		return s.list(key, query)
	case request.Verb == "patch":
		return nil, apierrors.NewMethodNotSupported(resource, request.Verb)
	case request.Verb == "create" && s.objects[Key{Resource: "namespaces", Name: key.Namespace}] == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, key.Namespace)
	case request.Verb == "create" && old != nil:
		return nil, apierrors.NewAlreadyExists(resource, key.Name)
	case request.Verb != "create" && old == nil:
		return nil, apierrors.NewNotFound(resource, key.Name)
	case request.Verb == "get":
		return old.Object, nil
	}
	version, stored, answer := body.GetResourceVersion(), body, body
	if request.Verb == "delete" {
		version, _, _ = unstructured.NestedString(body.Object, "preconditions", "resourceVersion")
		stored, answer = nil, old
	}
	if old != nil && version != "" && version != old.GetResourceVersion() {
		return nil, apierrors.NewConflict(resource, key.Name, errors.New("the object has been modified"))
	}
	if stored != nil {
		s.stamp(key, stored, old, query.Get("fieldManager"))
	}
	if !query.Has("dryRun") {
		s.store(key, stored)
		s.writes = append(s.writes, Write{request, old})
	}
	return answer.Object, nil
}

func (s *Server) list(collection Key, query url.Values) (any, error) {
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	var items []map[string]any
	for _, key := range s.keys(collection) {
		if object := s.objects[key]; selector.Matches(labels.Set(object.GetLabels())) {
			// A real server leaves these out of the items of a list.
			item := maps.Clone(object.Object)
			delete(item, "apiVersion")
			delete(item, "kind")
			items = append(items, item)
		}
	}
	meta := metav1.ListMeta{ResourceVersion: strconv.Itoa(len(s.events))}
	start, _ := strconv.Atoi(query.Get("continue"))
	items = items[min(start, len(items)):]
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && limit < len(items) {
		items, meta.Continue = items[:limit], strconv.Itoa(start+limit)
	}
	return map[string]any{"metadata": meta, "items": items}, nil
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request, collection Key) {
	seen, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	for {
		s.mu.Lock()
		news, changed := s.events[seen:], s.changed
		s.mu.Unlock()
		for _, e := range news {
			if collection.holds(e.key) {
				_ = json.NewEncoder(w).Encode(e) // The client may have gone.
			}
		}
		seen += len(news)
		w.(http.Flusher).Flush()
		select {
		case <-r.Context().Done():
			return
		case <-changed:
		}
	}
}
