package model

import (
	"cmp"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"triggerfish/messages"
)

func failed(fault messages.Fault, detail string) *messages.ModelError {
	return &messages.ModelError{Fault: fault, Detail: detail}
}

func filtered(reason string) error {
	return failed(messages.BadRequest, "the provider stopped the reply: "+reason)
}

// failure reads an error object of any of the three wires. The status is zero
// for one that came inside a stream. Its message is shown, and never judged.
func (v vendor) failure(status int, object gjson.Result) *messages.ModelError {
	if code := object.Get("code").Int(); status == 0 && code >= 400 && code < 600 {
		status = int(code)
	}
	failure := failed(faultOfStatus(status), cmp.Or(object.Get("message").Str, object.String(), http.StatusText(status)))
	failure.RetryAfter, _ = time.ParseDuration(object.Get("details.#.retryDelay|0").Str)
	for _, path := range []string{"code", "details.#.reason|0", "metadata.error_type", "type"} {
		code := object.Get(path).String()
		if fault := cmp.Or(v.faults[code], faultOfCode(code)); fault != "" {
			failure.Fault = fault
			return failure
		}
	}
	// This type comes with any status, so it counts only where there is none.
	if status == 0 && object.Get("type").Str == "invalid_request_error" {
		failure.Fault = messages.BadRequest
	}
	return failure
}

func faultOfCode(code string) messages.Fault {
	switch code {
	case "context_length_exceeded", "exceed_context_size_error", "request_too_large":
		return messages.Overflow
	case "invalid_api_key", "insufficient_quota", "authentication_error", "billing_error", "API_KEY_INVALID":
		return messages.KeyRejected
	case "model_not_found", "not_found_error":
		return messages.NoSuchModel
	case "rate_limit_exceeded", "rate_limit_error":
		return messages.RateLimited
	default:
		return ""
	}
}

func faultOfStatus(status int) messages.Fault {
	switch status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return messages.KeyRejected
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return messages.NoSuchModel
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return messages.Timeout
	case http.StatusRequestEntityTooLarge:
		return messages.Overflow
	case http.StatusTooManyRequests:
		return messages.RateLimited
	}
	if status/100 == 4 && status != http.StatusConflict {
		return messages.BadRequest
	}
	return messages.ServerError
}

// retryAfter reads the wait that a response asks for, as a delay or as a date.
func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return max(wait, 0)
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}
