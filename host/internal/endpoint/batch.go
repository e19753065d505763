package endpoint

import (
	"context"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
)

// maxBatchReply bounds the replies that wait for the rest of their batch.
const maxBatchReply = 32 << 20

// checkBatch refuses what a batch cannot hold, or the whole of it in a version without batches.
func checkBatch(messages []*message.Message, version string) (checked []*message.Message, isBatch bool) {
	for _, m := range messages {
		if !hasBatches(max(version, m.Client.Protocol)) {
			whole := &message.Message{}
			whole.Refuse("MCP has no batches since 2025-06-18: send one message at a time")
			return []*message.Message{whole}, false
		}
		if m.IsCall() && (m.Method == message.Initialize || m.Method == message.Listen) {
			m.Refuse(m.Method + " cannot be part of a batch")
		}
	}
	return messages, true
}

// enterAll makes calls of the messages that get an answer, and takes notice of the others.
func (s *server) enterAll(ctx context.Context, messages []*message.Message, p peer) (calls []*call) {
	for _, m := range messages {
		if m.IsCall() {
			calls = append(calls, s.newCall(ctx, m, p))
		} else {
			s.notice(m, p)
		}
	}
	return calls
}

// runBatch runs calls one after another, so that a batch costs no more at a time than a
// single call. It returns their replies as a JSON array, or nil if all were withdrawn.
// Once hold refuses the size of the replies so far, the rest of the calls do not run.
func (s *server) runBatch(l *link, calls []*call, hold func(size int) bool) []byte {
	var replies []byte
	separator := byte('[')
	for _, c := range calls {
		if len(replies) > maxBatchReply || !hold(len(replies)) {
			c.Err = overloaded("the batch's replies are too large")
		}
		l.start(c)
		<-c.done
		if !c.isWithdrawn() {
			replies = append(append(replies, separator), c.reply.bytes...)
			separator = ','
		}
		s.recycle(c.reply)
		c.reply = nil // a batch keeps its calls until it ends
	}
	if replies == nil {
		return nil
	}
	return append(replies, ']')
}
