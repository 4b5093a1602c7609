package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"hash"
	"strconv"

	"triggerfish/messages"
)

// A link is a record as it is stored: its MAC, the MAC of the one before it,
// and its JSON. The MAC covers its key and all that follows.
type link struct {
	key   string
	value []byte
}

const macSize = sha256.Size

func keyOf(seq uint64) string { return messages.AuditLog + messages.Ordinal(seq) }

func newLink(signer hash.Hash, previous []byte, record messages.AuditRecord) link {
	body, _ := json.Marshal(record) // plain values, which cannot fail
	l := link{keyOf(record.Seq), make([]byte, 2*macSize, 2*macSize+len(body))}
	copy(l.previous(), previous)
	l.value = append(l.value, body...)
	copy(l.mac(), l.sign(signer))
	return l
}

// seq is 0 for a key that the log did not make.
func (l link) seq() uint64 {
	seq, _ := strconv.ParseUint(l.key[len(messages.AuditLog):], 16, 64)
	return seq
}

func (l link) mac() []byte      { return l.value[:macSize] }
func (l link) previous() []byte { return l.value[macSize : 2*macSize] }

func (l link) sign(signer hash.Hash) []byte {
	signer.Reset()
	signer.Write([]byte(l.key))
	signer.Write(l.value[macSize:])
	return signer.Sum(nil)
}

func (l link) genuine(signer hash.Hash) bool {
	return len(l.value) > 2*macSize && hmac.Equal(l.mac(), l.sign(signer))
}

func (l link) record() (record messages.AuditRecord, readable bool) {
	readable = len(l.value) > 2*macSize && json.Unmarshal(l.value[2*macSize:], &record) == nil
	record.Seq = l.seq()
	return record, readable
}

// walk visits the links from a number on, or back from it, until visit returns false.
func walk(store messages.Reader, from uint64, reverse bool, visit func(link) bool) error {
	keys := messages.Range{Prefix: messages.AuditLog, From: messages.Ordinal(from), Reverse: reverse}
	return store.Scan(keys, func(key string, value []byte) bool { return visit(link{key, value}) })
}
