package endpoint

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
)

const sealSize = 12

// seal makes a token that carries some content and opens only for the same owner.
//
// It needs no secret, so any replica can open it. A caller can forge one, but only for
// itself, since the owner comes from authentication; and a token grants nothing.
func seal(content string, owner ...string) string {
	return base64.RawURLEncoding.EncodeToString(append(checksum(content, owner), content...))
}

func unseal(token string, owner ...string) (content string, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(data) < sealSize {
		return "", false
	}
	if content = string(data[sealSize:]); seal(content, owner...) != token {
		return "", false
	}
	return content, true
}

func checksum(content string, owner []string) []byte {
	data := make([]byte, 0, 256)
	for _, part := range owner {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(append(data, content...))
	return sum[:sealSize]
}
