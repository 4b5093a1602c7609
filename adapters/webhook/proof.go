package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"triggerfish/config"
)

const (
	// undatedLasts is how long a delivery that never goes stale is recognised.
	undatedLasts = 90 * 24 * time.Hour
	// datedSpare keeps a stale one known, in case the clock is set back or the window widened.
	datedSpare = 24 * time.Hour
)

// Verify reports whether signature is "sha256=" and the hex HMAC-SHA256 of the
// parts. digest is the same however the signature is spelled.
func Verify(secret, signature string, parts ...[]byte) (digest string, ok bool) {
	mac := hmac.New(sha256.New, []byte(secret))
	for _, part := range parts {
		mac.Write(part)
	}
	digest = hex.EncodeToString(mac.Sum(nil))
	if !hmac.Equal([]byte(strings.ToLower(signature)), []byte("sha256="+digest)) {
		return "", false
	}
	return digest, true
}

// proof tells a genuine delivery from every other, for as long as it lasts.
type proof struct {
	digest string
	lasts  time.Duration
}

func signatureOf(header http.Header) string {
	return cmp.Or(header.Get("X-Signature"), header.Get("X-Hub-Signature-256"))
}

// prove checks the signature, and only then the time, which it vouches for.
func prove(source config.Webhook, maxAge time.Duration, header http.Header, body []byte) (proof, error) {
	signature, stamp := signatureOf(header), header.Get("X-Timestamp")
	if source.BodySignature {
		if digest, ok := Verify(source.Secret, signature, body); ok {
			return proof{digest, undatedLasts}, nil
		}
	}
	digest, ok := Verify(source.Secret, signature, []byte(stamp+"."), body)
	if !ok {
		return proof{}, errSignature
	}
	millis, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || time.Since(time.UnixMilli(millis)).Abs() > maxAge {
		return proof{}, refusal{http.StatusBadRequest, fmt.Sprintf(
			"X-Timestamp must be the time in Unix milliseconds, within %v of %d: check the sender's clock", maxAge, time.Now().UnixMilli())}
	}
	return proof{digest, 2*maxAge + datedSpare}, nil
}
