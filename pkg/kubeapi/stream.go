package kubeapi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

const pageSize = 500

// List reads all pages, and has item decode each object. It fails if the server is silent for too long.
func List(ctx context.Context, silence time.Duration, request func() *rest.Request, item func(*json.Decoder) error) (version string, err error) {
	for next := ""; ; {
		r := request().Param("limit", strconv.Itoa(pageSize))
		if next != "" {
			r = r.Param("continue", next)
		}
		var page metav1.ListMeta
		if err := Stream(ctx, r, silence, func(d *json.Decoder) error { return readPage(d, &page, item) }); err != nil {
			return "", err
		}
		if next = page.Continue; next == "" {
			return page.ResourceVersion, nil
		}
	}
}

func readPage(d *json.Decoder, page *metav1.ListMeta, item func(*json.Decoder) error) error {
	return readBracketed(d, func() error {
		switch key, err := d.Token(); {
		case err != nil:
			return err
		case key == "items":
			return readBracketed(d, func() error { return item(d) })
		case key == "metadata":
			return d.Decode(page)
		}
		return d.Decode(new(json.RawMessage))
	})
}

// readBracketed reads the members of an object, of an array, or of a null in their place.
func readBracketed(d *json.Decoder, member func() error) error {
	if opening, err := d.Token(); err != nil || opening == nil {
		return err
	}
	for d.More() {
		if err := member(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// ErrSilent means that nothing has come for the time that was allowed.
var ErrSilent = errors.New("the API server has gone silent")

// Stream reads a response until it ends, or until nothing has come for some time.
func Stream(ctx context.Context, r *rest.Request, silence time.Duration, read func(*json.Decoder) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(silence, func() { cancel(ErrSilent) })
	defer timer.Stop()
	body, err := r.Stream(ctx)
	if err == nil {
		defer body.Close()
		err = read(json.NewDecoder(&timedReader{body, timer, silence}))
	}
	if err != nil && errors.Is(context.Cause(ctx), ErrSilent) {
		return ErrSilent
	}
	return err
}

type timedReader struct {
	io.Reader
	timer   *time.Timer
	silence time.Duration
}

func (r *timedReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.silence)
	return r.Reader.Read(p)
}
