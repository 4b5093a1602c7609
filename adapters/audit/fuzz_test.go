package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"testing"

	"triggerfish/messages"
)

func FuzzOnlyTheWrittenLinkIsGenuine(f *testing.F) {
	signer := hmac.New(sha256.New, []byte("key"))
	written := newLink(signer, nil, messages.AuditRecord{Seq: 7})
	f.Add(messages.Ordinal(7), written.value)
	f.Add(messages.Ordinal(8), written.value)
	f.Add("", written.value[:2*macSize])
	f.Fuzz(func(t *testing.T, ordinal string, value []byte) {
		found := link{messages.AuditLog + ordinal, value}
		record, _ := found.record()
		same := found.key == written.key && bytes.Equal(value, written.value)
		if found.genuine(signer) != same || same && record.Seq != 7 {
			t.Errorf("record %d is misjudged", record.Seq)
		}
	})
}
