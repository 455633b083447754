package mirror

import (
	"encoding/base64"
	"sync"

	"dekube/pkg/redact"
)

// Secrets masks the values of Secrets in messages and diffs. The zero value is empty. It is safe for
// concurrent use.
type Secrets struct {
	mu    sync.Mutex
	index redact.Index
	// pending holds encoded values. They are indexed only once there is a text to mask, which most runs never have.
	pending map[string]bool
}

// Add records the values of those objects that are Secrets.
func (s *Secrets) Add(objects ...map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, object := range objects {
		if object["apiVersion"] != "v1" || object["kind"] != Secret.Kind {
			continue
		}
		if s.pending == nil {
			s.pending = map[string]bool{}
		}
		for _, value := range mapAt(object, "data") {
			encoded, _ := value.(string)
			s.pending[encoded] = true
		}
	}
}

// Mask hides the recorded values in a text, and also those of some further objects.
func (s *Secrets) Mask(text string, objects ...map[string]any) string {
	if text == "" {
		return ""
	}
	if len(objects) > 0 {
		var own Secrets
		own.Add(objects...)
		text = own.Mask(text)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for encoded := range s.pending {
		plain, _ := base64.StdEncoding.DecodeString(encoded)
		s.index.Add(encoded)
		s.index.Add(string(plain))
	}
	s.pending = nil
	return s.index.Mask(text)
}
