package source

import (
	"cmp"

	"dekube/pkg/lock"
	"dekube/pkg/origin"
	"dekube/pkg/redact"
)

// Complete fills in what a caller that converts nothing may leave out.
func (env Env) Complete() Env {
	env.Secrets, env.Origins, env.Lock = cmp.Or(env.Secrets, &redact.Index{}), cmp.Or(env.Origins, &origin.Origins{}), cmp.Or(env.Lock, lock.New())
	return env
}
