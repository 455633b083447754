package ingress

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/bcrypt"
)

// PlainPassword marks a password that is not hashed, as it does in nginx's password files.
const PlainPassword = "{PLAIN}"

// Passwords gives the users of a route whose hashes the proxy can check: bcrypt, and those with
// one of the other prefixes. If none is left, the route is refused.
func Passwords(ctx *Input, route *Route, prefixes ...string) (map[string]string, error) {
	usable := map[string]string{}
	for _, user := range slices.Sorted(maps.Keys(route.BasicAuth.Users)) {
		hash := route.BasicAuth.Users[user]
		if password, plain := strings.CutPrefix(hash, PlainPassword); plain && len(password) <= 72 { // bcrypt's limit.
			var err error
			if hash, err = savedHash(ctx, password); err != nil {
				return nil, err
			}
		}
		_, notBcrypt := bcrypt.Cost([]byte(hash))
		known := notBcrypt == nil || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(hash, prefix) })
		if known && strings.Trim(strings.TrimPrefix(hash, "{SHA}"), hashCharacters) == "" && user != "" && !strings.ContainsAny(user, ":\r\n") {
			ctx.Secrets.Add(hash)
			usable[user] = hash
		}
	}
	const advice = "the proxy cannot check this kind of password hash: make it with htpasswd -B"
	if lost := len(route.BasicAuth.Users) - len(usable); len(usable) == 0 {
		Refuse(ctx, []*Route{route}, "basic auth", advice)
	} else if lost > 0 {
		Lost(ctx, route.Source, "basic auth", "%d of the users cannot log in, since "+advice, lost)
	}
	return usable, nil
}

const hashCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789./$+="

// savedHash keeps the hash between runs, since its salt would change the output each time.
func savedHash(ctx *Input, password string) (hash string, err error) {
	entry := "basic-auth/" + ctx.State.Digest([]byte(password))
	if found, err := ctx.State.Get(entry, &hash); found || err != nil {
		return hash, err
	}
	made, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err != nil {
		return "", err
	}
	return string(made), ctx.State.Put(entry, string(made))
}
