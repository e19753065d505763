package model

import "encoding/hex"

// FormatDigest writes a SHA-256 sum as digests appear everywhere: "sha256:" and hex.
func FormatDigest(sum [32]byte) string { return "sha256:" + hex.EncodeToString(sum[:]) }
