package admit

// A limit bounds one count in a module. Those on declarations also bound what
// the host process spends on a Skeleton and on each instance.
type limit struct {
	max  uint64
	what string
}

const (
	maxModuleBytes   = 256 << 20
	maxTypes         = 10_000
	maxArity         = 256
	maxTypeValues    = 100_000
	maxImports       = 1_000
	maxExports       = 20_000
	maxNameBytes     = 4096
	maxFunctions     = 100_000
	maxGlobals       = 20_000
	maxMutable       = 1_000
	maxTables        = 100
	maxTableEntries  = 1 << 18
	maxElemSegments  = 10_000
	maxDataSegments  = 200_000
	maxBodyBytes     = 8 << 20
	maxLocals        = 50_000
	maxTotalLocals   = 4_000_000
	maxNesting       = 100_000
	maxLoopNesting   = 500
	maxBranchTargets = 200_000
	maxFuncRefs      = 10_000
	maxPages         = 1 << 16

	// The first time that wazero describes a trap, in the host and beyond the
	// reach of a deadline, it searches the exports for every function.
	maxFunctionsByExports = 20_000_000
)

func (l limit) check(n uint64) {
	if n > l.max {
		refuse("the module has %d %s; the limit is %d", n, l.what, l.max)
	}
}
