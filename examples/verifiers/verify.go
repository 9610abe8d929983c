// Package postern checks Postern's signatures. Keep the function for your webhook's profile.
// The body is the raw bytes, and now is time.Now().
package postern

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// VerifyMailland takes the X-MLND-Signature header.
func VerifyMailland(secret string, body []byte, signature string, now time.Time) bool {
	parts := strings.Split(signature, ",")
	timestamp := strings.TrimPrefix(parts[0], "t=")
	expected := "v1=" + hex.EncodeToString(sign([]byte(secret), timestamp+".", body))
	return secret != "" && timestamp != parts[0] && isFresh(timestamp, now) && anyEqual(parts, expected)
}

// VerifySendhq takes the X-SendHQ-Signature header.
func VerifySendhq(secret string, body []byte, signature string) bool {
	expected := hex.EncodeToString(sign([]byte(secret), "", body))
	return secret != "" && anyEqual([]string{signature}, expected)
}

// VerifyStandard takes the webhook-id, webhook-timestamp and webhook-signature headers.
func VerifyStandard(secret string, body []byte, id, timestamp, signature string, now time.Time) bool {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) == 0 {
		return false
	}
	expected := "v1," + base64.StdEncoding.EncodeToString(sign(key, id+"."+timestamp+".", body))
	return isFresh(timestamp, now) && anyEqual(strings.Fields(signature), expected)
}

func sign(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

func isFresh(timestamp string, now time.Time) bool {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	return err == nil && seconds >= now.Unix()-300 && seconds <= now.Unix()+300
}

func anyEqual(candidates []string, expected string) bool {
	for _, candidate := range candidates {
		if hmac.Equal([]byte(candidate), []byte(expected)) {
			return true
		}
	}
	return false
}
