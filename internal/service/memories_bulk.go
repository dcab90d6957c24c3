package service

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
)

// A BulkReceipt is the reply to a write of many memories.
type BulkReceipt struct {
	Results []BulkResult `json:"results" nullable:"false" doc:"One for each memory of the request, in its order."`
	Refused int          `json:"refused" doc:"How many of the results have an error."`
}

// A BulkResult says what became of one memory. Exactly one of its fields is set.
type BulkResult struct {
	Memory *memory.Receipt `json:"memory,omitempty"`
	Error  string          `json:"error,omitempty" doc:"Why the memory was not written, and how to correct it."`
}

// RememberAll writes up to [memory.MaxBulk] memories, as if one by one and in order. One that is
// refused does not stop the others. Each counts as a request against the key's rate.
//
// Their vectors are left to the backlog, so the receipts list no similar memories. After an
// error, some may have been written. Sending those again makes repeats, not copies.
func (s *Session) RememberAll(ctx context.Context, collection string, inputs []memory.Input) (*BulkReceipt, error) {
	c, err := s.oneCollection(writeForUser, collection)
	if err != nil {
		return nil, err
	}
	if len(inputs) > memory.MaxBulk {
		return nil, usererr.Errorf(usererr.Invalid, "there are %d memories; send at most %d at a time", len(inputs), memory.MaxBulk)
	}
	if err := s.spendOnItems(len(inputs)); err != nil {
		return nil, err
	}
	receipt := &BulkReceipt{Results: []BulkResult{}}
	if err := s.writeInOrder(ctx, s.memoriesOf(c), inputs, receipt); err != nil {
		return nil, err
	}
	return receipt, nil
}

// writeInOrder adds a result to the receipt for each input. A transaction takes all of its
// inputs or none, so those before a refused one get one transaction, and those after it another.
func (s *Session) writeInOrder(ctx context.Context, scope memoryScope, inputs []memory.Input, receipt *BulkReceipt) error {
	if len(inputs) == 0 {
		return nil
	}
	written, err := scope.RememberAll(ctx, scope.agent, inputs, s.sourceMessage)
	if err == nil {
		for _, m := range written {
			receipt.Results = append(receipt.Results, BulkResult{Memory: m})
		}
		return nil
	}
	refused, ok := errors.AsType[*memory.InputError](err)
	if !ok {
		return err
	}
	if err := s.writeInOrder(ctx, scope, inputs[:refused.Index], receipt); err != nil {
		return err
	}
	receipt.Results = append(receipt.Results, BulkResult{Error: Mistake(refused.Err).Message})
	receipt.Refused++
	return s.writeInOrder(ctx, scope, inputs[refused.Index+1:], receipt)
}
