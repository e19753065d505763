package compile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
)

// wazero's cache file holds nativeMagic, a version label, the number of
// functions, their offsets, the code's size and the code.
const nativeMagic = "WAZEVO"

var errLayout = fmt.Errorf("%w: this version of wazero lays out its code in an unknown way", ErrNoCompiler)

// afterLabel returns the file from the number of functions on.
func afterLabel(file []byte) ([]byte, error) {
	rest, ok := bytes.CutPrefix(file, []byte(nativeMagic))
	if !ok || len(rest) < 1 || len(rest) < 1+int(rest[0])+4 {
		return nil, errLayout
	}
	return rest[1+int(rest[0]):], nil
}

func relabel(file []byte, label string) ([]byte, error) {
	rest, err := afterLabel(file)
	header := append(append([]byte(nativeMagic), byte(len(label))), label...)
	if err != nil || bytes.HasPrefix(file, header) {
		return file, err
	}
	return append(header, rest...), nil
}

// frameSizes returns how much stack each of the first count functions takes.
// Each starts by checking that the stack has that much room.
func frameSizes(file []byte, count int, arch string) ([]uint32, error) {
	rest, err := afterLabel(file)
	if err != nil {
		return nil, err
	}
	total := uint64(binary.LittleEndian.Uint32(rest))
	offsets := rest[4:]
	if total < uint64(count) || uint64(len(offsets)) < 8*total+8 {
		return nil, errLayout
	}
	code := offsets[8*total+8:]

	frameSize := frameSizeAMD64
	if arch == "arm64" {
		frameSize = frameSizeARM64
	}
	sizes := make([]uint32, count)
	for i := range sizes {
		offset := min(binary.LittleEndian.Uint64(offsets[8*i:]), uint64(len(code)))
		if sizes[i] = frameSize(code[offset:]); sizes[i] == 0 {
			return nil, errLayout
		}
	}
	return sizes, nil
}

// frameSizeAMD64 reads `push rbp; mov rbp, rsp; sub rsp, size`, or returns 0.
func frameSizeAMD64(code []byte) uint32 {
	rest, ok := bytes.CutPrefix(code, []byte{0x55, 0x48, 0x89, 0xe5, 0x48})
	switch {
	case !ok || len(rest) < 6 || rest[1] != 0xec:
		return 0
	case rest[0] == 0x83:
		return uint32(rest[2])
	case rest[0] == 0x81:
		return binary.LittleEndian.Uint32(rest[2:])
	}
	return 0
}

// frameSizeARM64 reads up to `sub x27, sp, size`, or returns 0. A size that is
// no immediate is first built in x27. The function's stack arguments are
// counted in its caller's size.
func frameSizeARM64(code []byte) uint32 {
	const longestPrologue = 8
	var x27 uint64
	for i := 0; i < longestPrologue && len(code) >= 4; i, code = i+1, code[4:] {
		word := binary.LittleEndian.Uint32(code)
		field := func(from, width int) uint64 { return uint64(word>>from) & (1<<width - 1) }
		switch {
		case word&0xff8003ff == 0xd10003fb: // sub x27, sp, #size
			return uint32(field(10, 12) << (12 * field(22, 1)))
		case word == 0xcb3b63fb: // sub x27, sp, x27
			return uint32(x27)
		case word&0xff80001f == 0xd280001b: // movz x27
			x27 = field(5, 16) << (16 * field(21, 2))
		case word&0xff80001f == 0xf280001b: // movk x27, onto zero bits
			x27 |= field(5, 16) << (16 * field(21, 2))
		case word&0xffc003ff == 0xb24003fb: // orr x27, xzr, #ones
			x27 = bits.RotateLeft64(1<<(field(10, 6)+1)-1, -int(field(16, 6)))
		}
	}
	return 0
}
