package sandbox

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/promptcell/promptcell/sandbox/internal/memory"
)

// The layout of the memory of Extism's kernel: registers, then a chain of
// blocks, each a header and its data.
const (
	kernelSize = 1 * mib
	// maxKernelSize keeps the sums of its 32-bit addresses from wrapping round.
	maxKernelSize = 1 << 30

	usedRegister         = 9
	capacityRegister     = 17
	inputOffsetRegister  = 33
	inputLengthRegister  = 41
	outputOffsetRegister = 49
	outputLengthRegister = 57
	registersSize        = 64
	firstBlock           = 65

	blockHeader = 12
	blockSizeAt = 4
	// maxBlocks bounds one walk of the chain, which the kernel cannot interrupt.
	maxBlocks = 1 << 20
)

func kernelFunctions() []hostFunction {
	forward := func(name, signature string) hostFunction {
		return hostFunction{extismModule, name, signature, func(r *run, stack []uint64) {
			var args [2]uint64
			copy(args[:], stack)
			args[0] = r.callKernel(name, args[0], args[1])
			copy(stack, args[:1])
		}}
	}
	return []hostFunction{
		forward("alloc", "I:I"),
		forward("free", "I:"),
		forward("length", "I:I"),
		forward("length_unsafe", "I:I"),
		forward("input_set", "II:"),
		forward("input_length", ":I"),
		forward("input_offset", ":I"),
		forward("output_length", ":I"),
		forward("output_offset", ":I"),
		forward("memory_bytes", ":I"),
		forward("reset", ":"),
		{extismModule, "output_set", "II:", (*run).setOutput},
		{extismModule, "load_u8", "I:i", func(r *run, s []uint64) { s[0] = uint64(r.kernelBytes(s[0], 1)[0]) }},
		{extismModule, "load_u64", "I:I", func(r *run, s []uint64) { s[0] = binary.LittleEndian.Uint64(r.kernelBytes(s[0], 8)) }},
		{extismModule, "store_u8", "Ii:", func(r *run, s []uint64) { r.kernelBytes(s[0], 1)[0] = byte(s[1]) }},
		{extismModule, "store_u64", "II:", func(r *run, s []uint64) { binary.LittleEndian.PutUint64(r.kernelBytes(s[0], 8), s[1]) }},
		{extismModule, "input_load_u8", "I:i", func(r *run, s []uint64) { s[0] = r.loadInput(s[0], 1) }},
		{extismModule, "input_load_u64", "I:I", func(r *run, s []uint64) { s[0] = r.loadInput(s[0], 8) }},
	}
}

// kernelBytes returns a part of the kernel's memory above its registers, or traps.
func (r *run) kernelBytes(offset, length uint64) []byte {
	contents := r.instance.kernel.Bytes()
	if size := uint64(len(contents)); offset < firstBlock || offset > size || length > size-offset {
		r.abortOn(failure(ErrTrap, "out of bounds access to Extism's memory"))
	}
	return contents[offset : offset+length : offset+length]
}

func (r *run) kernelRegister(at int) uint64 {
	return binary.LittleEndian.Uint64(r.instance.kernel.Bytes()[at:])
}

// loadInput reads up to 8 bytes of the input. Past its end there are zeros.
func (r *run) loadInput(index, width uint64) uint64 {
	length := r.kernelRegister(inputLengthRegister)
	if index >= length {
		return 0
	}
	var value [8]byte
	copy(value[:], r.kernelBytes(r.kernelRegister(inputOffsetRegister)+index, min(width, length-index)))
	return binary.LittleEndian.Uint64(value[:])
}

// setOutput fails where the kernel would silently ignore the request.
func (r *run) setOutput(stack []uint64) {
	offset, length := stack[0], stack[1]
	r.checkOutput(length)
	if length == 0 {
		offset = firstBlock + blockHeader
	}
	r.kernelBytes(offset, length)
	r.callKernel("output_set", offset, length)
	if r.kernelRegister(outputOffsetRegister) != offset || r.kernelRegister(outputLengthRegister) != length {
		r.abortOn(failure(ErrTrap, "its output is not in memory that it allocated"))
	}
}

// callKernel runs one of the kernel's functions. They have no work counter,
// so it first makes sure that they will return, and pays for their work.
func (r *run) callKernel(name string, first, second uint64) uint64 {
	used := r.kernelRegister(usedRegister)
	switch name {
	case "alloc":
		if first > uint64(min(r.limits.Memory, maxKernelSize)) {
			r.abortOn(memoryLimit(r.limits))
		}
		// The kernel looks for a free block only when it has no room at the end.
		if registersSize+used+blockHeader+first >= r.kernelRegister(capacityRegister) {
			r.checkBlocks(firstBlock + used)
		}
	case "free", "length":
		if first > firstBlock+used {
			return 0
		}
		r.checkBlocks(first + firstBlock)
	case "reset":
		r.errorBlock, r.errorText = 0, nil
		r.clearBlocks(used)
	}
	result, err := r.instance.guest.(*extismGuest).kernel.run(r.instance.ctx, name, first, second)
	if err != nil {
		r.abortOn(r.explain(err))
	}
	return result
}

// checkBlocks follows the chain of blocks as far as the kernel is about to.
// A guest can overwrite a block's size so that the 32-bit address of the next
// wraps round, and the kernel would then circle for ever.
func (r *run) checkBlocks(end uint64) {
	contents := r.instance.kernel.Bytes()
	for at, count := uint64(firstBlock), 0; at < end && at+blockSizeAt+4 <= uint64(len(contents)); count++ {
		size := binary.LittleEndian.Uint32(contents[at+blockSizeAt:])
		switch at += blockHeader + uint64(size); {
		case at > math.MaxUint32, count > maxBlocks && size == 0: // the kernel makes no empty block
			r.abortOn(failure(ErrTrap, "it damaged Extism's memory"))
		case count > maxBlocks:
			r.abortOn(failure(ErrMemoryLimit, "%d blocks of Extism's memory", maxBlocks))
		}
		r.Work(2 * blockHeader)
	}
}

// clearBlocks does the slow part of the kernel's reset, in pieces.
func (r *run) clearBlocks(used uint64) {
	for piece := range slices.Chunk(r.kernelBytes(firstBlock, used), workPerCheck) {
		clear(piece)
		r.Work(len(piece))
	}
	binary.LittleEndian.PutUint64(r.instance.kernel.Bytes()[usedRegister:], 0)
}

// block returns the data of the block at offset, which is empty if there is none.
func (r *run) block(offset uint64) []byte {
	length := r.callKernel("length", offset, 0)
	if length == 0 {
		return nil
	}
	data := r.kernelBytes(offset, length)
	r.Work(len(data))
	return data
}

func (r *run) newBlock(data []byte) uint64 {
	if len(data) == 0 {
		return 0
	}
	offset := r.callKernel("alloc", uint64(len(data)), 0)
	r.Work(copy(r.kernelBytes(offset, uint64(len(data))), data))
	return offset
}

var blankKernel = memory.Unchanged(kernelSize)

// resetKernel returns the kernel to zeros, from which it sets itself up again.
func (g *extismGuest) resetKernel() error {
	kernel := g.instance.kernel
	if err := kernel.Restore(&blankKernel); err != nil {
		return err
	}
	if kernel.outOfStep() {
		g.plugin.Memory().Grow(1)
	}
	return nil
}
