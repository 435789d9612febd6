package upstream

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/codemode-lambda/codemode/shared/tracing"
)

const (
	apiGateway = "execute-api"
	lattice    = "vpc-lattice-svcs"
)

// signingScope reads the service and region from a host such as ID.execute-api.REGION.amazonaws.com.
// The region is "" for a host that is not AWS's.
func signingScope(host string) (service, region string) {
	host = strings.ToLower(host)
	if strings.HasSuffix(host, ".on.aws") || strings.HasSuffix(strings.TrimSuffix(host, ".cn"), ".amazonaws.com") {
		for label, service := range map[string]string{apiGateway: apiGateway, "lambda-url": "lambda", lattice: lattice} {
			if _, rest, found := strings.Cut(host, "."+label+"."); found {
				region, _, _ = strings.Cut(rest, ".")
				return service, region
			}
		}
	}
	return apiGateway, ""
}

// signer signs with Signature Version 4 under the function's role.
type signer struct {
	credentials     aws.CredentialsProvider
	v4              *v4.Signer
	service, region string
	token           atomic.Pointer[secretPattern] // the current session token
}

func newSigner(credentials aws.CredentialsProvider, service, region string) *signer {
	return &signer{credentials: credentials, v4: v4.NewSigner(), service: service, region: region}
}

func (s *signer) authorize(request *http.Request, body []byte) (redactor, error) {
	credentials, err := s.credentials.Retrieve(request.Context())
	if err != nil {
		return nil, err
	}
	var payload string
	if s.service == lattice { // VPC Lattice takes no signed payloads
		payload = "UNSIGNED-PAYLOAD"
		request.Header.Set("X-Amz-Content-Sha256", payload)
	} else {
		sum := sha256.Sum256(body)
		payload = hex.EncodeToString(sum[:])
	}
	// The signer sorts the query, repeated values too. Their order has meaning, and the signature holds for any.
	query := request.URL.RawQuery
	// A proxy that takes part in the trace rewrites traceparent, so it is not signed.
	if parent, isTraced := request.Header[tracing.Header]; isTraced {
		delete(request.Header, tracing.Header)
		defer func() { request.Header[tracing.Header] = parent }()
	}
	if err := s.v4.SignHTTP(request.Context(), credentials, request, payload, s.service, s.region, time.Now()); err != nil {
		return nil, err
	}
	request.URL.RawQuery = query

	token := s.token.Load()
	if token == nil || token.text != credentials.SessionToken {
		token = &secretPattern{text: credentials.SessionToken}
		s.token.Store(token)
	}
	_, signature, _ := strings.Cut(request.Header.Get("Authorization"), "Signature=")
	if len(token.text) < minSecretBytes { // a local stand-in such as "test"
		return redactor{{text: signature, singleUse: true}}, nil
	}
	return redactor{token, {text: signature, singleUse: true}}, nil
}
