package manifest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/report"
)

// sopsMark starts each value that SOPS has encrypted.
const sopsMark = "ENC[AES256_GCM,"

const sopsReason = "it is encrypted with SOPS: decrypt it first, as in `sops decrypt FILE | kubectl dekube convert -f - ...`, " +
	"or for a chart's values `sops decrypt FILE | helm compose CHART -f -`"

// FromJSON decodes one object, and checks it as the API server would. The error is an *Error.
func FromJSON(data []byte, file string, line int) (*Object, error) {
	o, err := decodeObject(data, file, line)
	if err == nil {
		if err = o.checkDecrypted(); err == nil {
			return o, nil
		}
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		if fault.Subject.Kind == "Secret" {
			fault.secretValues = looseValues(data)
		}
		// What SOPS writes is not base64, nor a name or a number: that would be the lesser news.
		if bytes.Contains(data, []byte(`":"`+sopsMark)) || bytes.Contains(data, []byte(`": "`+sopsMark)) {
			fault.Field, fault.Reason = "", sopsReason
			if strings.HasPrefix(fault.Subject.Kind+fault.Subject.Name, sopsMark) || strings.HasPrefix(fault.Subject.Name, sopsMark) {
				fault.Subject = report.Subject{File: file, Line: line}
			}
		}
	}
	return o, err
}

// checkDecrypted refuses an object whose values are SOPS's ciphertext. A whole encrypted file in one
// key may be for the application to decrypt, and has SOPS's own metadata in it.
func (o *Object) checkDecrypted() error {
	if strings.HasPrefix(o.Kind, sopsMark) || o.Value != nil && slices.Contains(o.Unknown, "sops") && bytes.Contains(o.json, []byte(sopsMark)) {
		return o.fault("", sopsReason)
	}
	if secret, ok := o.Value.(*corev1.Secret); ok {
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			if value := secret.Data[key]; bytes.Contains(value, []byte(sopsMark)) && !bytes.Contains(value, []byte("lastmodified")) {
				return o.fault("data."+key, sopsReason)
			}
		}
	}
	return nil
}

// looseValues gives all that may be a value of a Secret that does not decode.
func looseValues(data []byte) (values []string) {
	var secret struct{ Data, StringData map[string]any }
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&secret) // It goes on after a field of the wrong type.
	for _, value := range secret.StringData {
		values = append(values, fmt.Sprint(value))
	}
	for _, value := range secret.Data {
		values = append(values, fmt.Sprint(value))
		if plain, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err == nil {
			values = append(values, string(plain))
		}
	}
	return values
}

// SecretValues lists the values of the Secrets in what Read has returned: those among the objects,
// and those that the error refuses. Other objects may hold copies of them.
func SecretValues(objects []*Object, err error) (values []string) {
	for _, o := range objects {
		if secret, ok := o.Value.(*corev1.Secret); ok {
			for _, value := range secret.Data {
				values = append(values, string(value))
			}
		}
	}
	refused, _ := errors.AsType[Refused](err)
	for _, fault := range refused {
		values = append(values, fault.secretValues...)
	}
	return values
}
