// Package encoder runs a BERT or MPNet sentence encoder, such as all-MiniLM-L6-v2, from the files that
// sentence-transformers saves.
//
// The layers' weights are rounded to 8 bits, and the rest is float32. The inner loops are in
// assembly on arm64, and on amd64 with AVX2 and FMA. Elsewhere they are plain Go.
//
// Start reading at [Encoder.Encode]. It turns a text into token ids (tokenizer.go) and takes those
// through the model (pass.go). dense.go explains the integer arithmetic.
//
// Terms:
//   - A kernel is one of the inner loops. kernels.go has a plain version of each.
//   - A code is an activation rounded to 7 bits.
//   - A panel is the weights of 16 outputs, laid out in the order in which a kernel reads them.
//   - To pack weights is to round them and arrange them in panels.
package encoder

import (
	"cmp"
	"fmt"
	"path/filepath"
	"sync"
)

// The files of a model's folder.
const (
	ConfigFile    = "config.json"
	TokenizerFile = "tokenizer.json"
	WeightsFile   = "model.safetensors"

	// A model may lack these. It then has mean pooling, and reads as many tokens
	// as it has positions.
	ModulesFile  = "modules.json"
	PoolingFile  = "1_Pooling/config.json"
	SentenceFile = "sentence_bert_config.json"
)

// An Encoder turns a text into a vector. It is safe for concurrent use.
type Encoder struct {
	config    config
	tokenizer *tokenizer
	weights   *weights
	kernels   kernels
	passes    sync.Pool // of *pass
}

// Check returns the error with which [Load] would refuse the kind of model in
// dir. It needs every file but the weights.
func Check(dir string) error {
	c, err := readConfig(dir)
	if err != nil {
		return err
	}
	_, err = readTokenizer(dir, c)
	return err
}

// Load reads the model in dir. The file of weights stays open for as long as the Encoder is reachable.
//
// Most of the time goes into packing the weights. If packed is not empty, it is the path of a file
// in which Load caches the result. The caller must choose a path that changes with the model's files.
func Load(dir, packed string) (*Encoder, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	e := &Encoder{config: c, kernels: fastestKernels()}
	e.passes.New = func() any { return &pass{config: e.config, kernels: &e.kernels} }

	var reading sync.WaitGroup
	var tokenizerErr error
	reading.Go(func() { e.tokenizer, tokenizerErr = readTokenizer(dir, c) })
	e.weights, err = readWeights(filepath.Join(dir, WeightsFile), packed, c)
	if err != nil {
		err = fmt.Errorf("%s: %w", WeightsFile, err)
	}
	reading.Wait()
	if err := cmp.Or(tokenizerErr, err); err != nil {
		return nil, err
	}
	return e, nil
}

// Encode returns the mean of the vectors of text's tokens, which is not yet of
// unit length. It runs on the calling goroutine alone.
func (e *Encoder) Encode(text string) ([]float32, error) {
	p := e.passes.Get().(*pass)
	defer e.passes.Put(p)

	p.ids = e.tokenizer.tokenize(p.ids, text)
	if err := p.run(e.weights); err != nil {
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	return p.state.meanRow(), nil
}

// IsOneToken reports whether the model reads a word whole, and not in pieces.
func (e *Encoder) IsOneToken(word string) bool {
	const ends = 2 // One token opens each text, and one closes it.
	return len(e.tokenizer.tokenize(nil, word)) == ends+1
}
