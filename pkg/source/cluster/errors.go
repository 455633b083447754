package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dekube/pkg/kubeapi"
)

// explain words a failed request for the user.
func (e *export) explain(ctx context.Context, err error) error {
	server := fmt.Sprintf("the cluster of context %s (%s)", e.Context, e.Config.Host)
	network, isNetwork := errors.AsType[net.Error](err)
	request, isRequest := errors.AsType[*url.Error](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s refuses your credentials, which may have expired: log in again", server)
	case isRequest && strings.Contains(err.Error(), "getting credentials"):
		return fmt.Errorf("cannot log in to %s: %w: log in again", server, request.Err)
	case isNetwork && network.Timeout(), errors.Is(err, context.DeadlineExceeded), errors.Is(err, kubeapi.ErrSilent), apierrors.IsTimeout(err), apierrors.IsServerTimeout(err):
		return fmt.Errorf("%s did not answer in time: check your network, or wait longer with --request-timeout", server)
	case isRequest && isCertificate:
		return fmt.Errorf("%s is not trusted: %w: check the certificate authority in your kubeconfig", server, request.Err)
	case isRequest:
		return fmt.Errorf("cannot reach %s: %w: check that it is running, your network, and --context", server, request.Err)
	case isStatus:
		return fmt.Errorf("%s answered: %w: check your login and the cluster's health, and export again", server, err)
	}
	return err
}
