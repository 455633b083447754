package certmanager

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strings"
)

var attributeTypes = map[string]asn1.ObjectIdentifier{
	"CN": {2, 5, 4, 3}, "SERIALNUMBER": {2, 5, 4, 5}, "C": {2, 5, 4, 6}, "L": {2, 5, 4, 7}, "ST": {2, 5, 4, 8},
	"STREET": {2, 5, 4, 9}, "O": {2, 5, 4, 10}, "OU": {2, 5, 4, 11},
	"UID": {0, 9, 2342, 19200300, 100, 1, 1}, "DC": {0, 9, 2342, 19200300, 100, 1, 25},
}

var (
	attribute = regexp.MustCompile(`^\s*(\w+)\s*=\s*((?:\\.|[^\\,+])*?)\s*([,+]|$)`)
	escape    = regexp.MustCompile(`\\([[:xdigit:]]{2}|.)`)
)

// parseSubject encodes a distinguished name in the form of RFC 4514, which lists it backwards.
func parseSubject(text string) ([]byte, error) {
	var name pkix.RDNSequence
	for joined := false; text != ""; {
		parts := attribute.FindStringSubmatch(text)
		if parts == nil || attributeTypes[strings.ToUpper(parts[1])] == nil {
			return nil, errors.New("write it as in CN=name,O=org, with CN, O, OU, C, ST, L, STREET, SERIALNUMBER, UID or DC")
		}
		value := escape.ReplaceAllStringFunc(parts[2], func(escaped string) string {
			if b, err := hex.DecodeString(escaped[1:]); err == nil {
				return string(b)
			}
			return escaped[1:]
		})
		if !joined {
			name = append(name, nil)
		}
		name[len(name)-1] = append(name[len(name)-1], pkix.AttributeTypeAndValue{Type: attributeTypes[strings.ToUpper(parts[1])], Value: value})
		text, joined = text[len(parts[0]):], parts[3] == "+"
	}
	slices.Reverse(name)
	return asn1.Marshal(name)
}
