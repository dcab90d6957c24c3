package service

import (
	"context"
	"errors"
	"io"

	"github.com/skein/skein/internal/domain/memory"
)

// A LineResult says what became of the memory on one line.
type LineResult struct {
	Line int `json:"line"`
	BulkResult
}

// RememberLines writes the memories of a JSON Lines file through [Session.RememberAll], a batch
// at a time. After each batch, it calls report with the result of each line, in order.
func (o *Operator) RememberLines(ctx context.Context, file io.Reader, report func(LineResult) error) error {
	reader := newMemoryReader(file)
	for {
		batch, err := readBatch(reader)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := o.rememberBatch(ctx, batch, report); err != nil {
			return err
		}
	}
}

// readBatch returns no lines at the end of the input.
func readBatch(reader *memoryReader) ([]memoryLine, error) {
	var batch []memoryLine
	for len(batch) < memory.MaxBulk {
		line, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		batch = append(batch, line)
	}
	return batch, nil
}

func (o *Operator) rememberBatch(ctx context.Context, batch []memoryLine, report func(LineResult) error) error {
	var inputs []memory.Input
	for _, line := range batch {
		if line.fault == nil {
			inputs = append(inputs, line.input)
		}
	}
	receipt, err := o.RememberAll(ctx, "", inputs)
	if err != nil {
		return err
	}
	results := receipt.Results
	for _, line := range batch {
		result := LineResult{Line: line.number}
		if line.fault != nil {
			result.Error = line.fault.Error()
		} else {
			result.BulkResult = results[0]
			results = results[1:]
		}
		if err := report(result); err != nil {
			return err
		}
	}
	return nil
}
