package admit

const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opTypedSelect  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28
	opLastAccess   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32LtS       = 0x48
	opI32GtU       = 0x4b
	opI64Ne        = 0x52
	opI64GtU       = 0x56
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32Or        = 0x72
	opI32ShrU      = 0x76
	opI64Add       = 0x7c
	opI64Shl       = 0x86
	opI32Wrap      = 0xa7
	opI64ExtendU   = 0xad
	opI32FromF32   = 0xbc
	opI64FromF64   = 0xbd
	opF32FromI32   = 0xbe
	opF64FromI64   = 0xbf
	opLastNumeric  = 0xc4
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opMisc         = 0xfc
	opVector       = 0xfd
)

// After opMisc.
const (
	miscLastTruncate = 7
	miscMemoryInit   = 8
	miscDataDrop     = 9
	miscMemoryCopy   = 10
	miscMemoryFill   = 11
	miscTableInit    = 12
	miscElemDrop     = 13
	miscTableCopy    = 14
	miscTableGrow    = 15
	miscTableSize    = 16
	miscTableFill    = 17
)

// After opVector.
const (
	vecLastAccess      = 0x0b
	vecConst           = 0x0c
	vecShuffle         = 0x0d
	vecI64Splat        = 0x12
	vecFirstLane       = 0x15
	vecI64Extract      = 0x1d
	vecI64Replace      = 0x1e
	vecLastLane        = 0x22
	vecFirstLaneAccess = 0x54
	vecLastLaneAccess  = 0x5b
	vecLoad32Zero      = 0x5c
	vecLoad64Zero      = 0x5d
	vecLast            = 0xff
	vecLastRelaxed     = 0x113

	// vecUnassigned lists the numbers up to vecLast that name no instruction.
	vecUnassigned = "\x9a\xa2\xa5\xa6\xaf\xb0\xb2\xb3\xb4\xbb\xc2\xc5\xc6\xcf\xd0\xd2\xd3\xd4\xe2\xee"
)

const (
	featureExceptions      = "exception handling"
	featureExtendedConst   = "extended constant expressions"
	featureGC              = "garbage collection (GC)"
	featureMemory64        = "64-bit memory (memory64)"
	featureMultiMemory     = "more than one memory (multi-memory)"
	featureRelaxedSIMD     = "relaxed SIMD"
	featureTailCalls       = "tail calls"
	featureThreads         = "threads"
	featureTypedReferences = "typed function references"
)

// refuseOpcode names the later feature that op belongs to, if there is one.
func refuseOpcode(op byte) {
	switch op {
	case 0x06, 0x07, 0x08, 0x09, 0x0a, 0x18, 0x19, 0x1f:
		unsupported(featureExceptions)
	case 0x12, 0x13:
		unsupported(featureTailCalls)
	case 0x14, 0x15, 0xd4, 0xd5, 0xd6:
		unsupported(featureTypedReferences)
	case 0xd3, 0xfb:
		unsupported(featureGC)
	case 0xfe:
		unsupported(featureThreads)
	}
	malformed("unknown opcode 0x%02x", op)
}

// isSlowNumeric reports whether op is an integer division or floating-point
// arithmetic, which can take tens of cycles.
func isSlowNumeric(op byte) bool {
	return op >= 0x6d && op <= 0x70 || op >= 0x7f && op <= 0x82 || op >= 0x8b && op <= 0xa6
}
