package apply

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dekube/pkg/mirror"
	"dekube/pkg/rules"
)

func details(err error) *metav1.StatusDetails {
	if status := (*apierrors.StatusError)(nil); errors.As(err, &status) && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details
	}
	return &metav1.StatusDetails{}
}

// invalidFields lists the fields that validation has refused. An admission policy also refuses
// with the reason Invalid, but names no field. Such a write is tried again, since the policy may change.
func invalidFields(err error) []string {
	var fields []string
	for _, cause := range details(err).Causes {
		if cause.Field != "" && apierrors.IsInvalid(err) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

// inquiry finds the rules whose results the API server refuses. The server names only a field, which
// several rules may have touched, so a suspect is cleared if the complaint is the same without it.
type inquiry struct {
	refused map[*rules.Rule]error
	cleared rules.Set
	// suspect is the rule that was last left out, and complaint is what the server had said of it.
	suspect   *rules.Rule
	complaint metav1.StatusCause
}

// blameRule leaves out one more rule. It reports false if no rule can be the cause of the error.
func (q *inquiry) blameRule(err error, applied rules.Set, mask func(string) string) bool {
	if !apierrors.IsInvalid(err) {
		return false
	}
	causes := details(err).Causes
	if q.suspect != nil && slices.Contains(causes, q.complaint) {
		delete(q.refused, q.suspect)
		q.cleared = append(q.cleared, q.suspect)
	}
	suspects := slices.DeleteFunc(slices.Clone(applied), func(r *rules.Rule) bool { return slices.Contains(q.cleared, r) })
	for _, cause := range causes {
		if rule := suspects.Blame(cause.Field); rule != nil {
			q.suspect, q.complaint = rule, cause
			q.refused[rule] = fmt.Errorf("the API server refuses its result: %s: %s", cause.Field, mask(cause.Message))
			return true
		}
	}
	return false
}

// failure words the error of a write. A namespace that has gone since the plan was made is a fault
// only if the user has named it.
func failure(err error, named bool) Outcome {
	vanished := Skipped
	if named {
		vanished = Failed
	}
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return Outcome{State: vanished, Reason: mirror.Terminating.Reason()}
	case apierrors.IsNotFound(err) && details(err).Kind == "namespaces":
		return Outcome{State: vanished, Reason: mirror.Missing.Reason()}
	case invalidFields(err) != nil:
		return Outcome{State: Blocked, Reason: err.Error()}
	}
	return Outcome{State: Failed, Reason: err.Error()}
}
