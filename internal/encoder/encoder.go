// Package encoder runs a BERT sentence encoder, such as all-MiniLM-L6-v2, from
// the files that sentence-transformers saves.
//
// The layers' weights are rounded to 8 bits, and the rest is float32. On amd64
// with AVX2 and FMA it runs in generated assembly, and elsewhere in plain Go.
package encoder

import (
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
	_, _, err := readSettings(dir)
	return err
}

// Load reads the model in dir. The file of weights stays open for as long as
// the Encoder is reachable.
func Load(dir string) (*Encoder, error) {
	c, t, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	w, err := readWeights(filepath.Join(dir, WeightsFile), c)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	e := &Encoder{config: c, tokenizer: t, weights: w, kernels: fastestKernels()}
	e.passes.New = func() any { return &pass{config: e.config, kernels: &e.kernels} }
	return e, nil
}

func readSettings(dir string) (config, *tokenizer, error) {
	c, err := readConfig(dir)
	if err != nil {
		return config{}, nil, err
	}
	t, err := readTokenizer(dir, c)
	return c, t, err
}

// Tokenize returns the ids that the model reads for text: [CLS], as many word
// pieces as the model's length allows, and [SEP].
func (e *Encoder) Tokenize(text string) []int32 {
	return e.tokenizer.tokenize(text)
}

// Encode returns the mean of the vectors of text's tokens, which is not yet of
// unit length. It runs on the calling goroutine alone.
func (e *Encoder) Encode(text string) ([]float32, error) {
	p := e.passes.Get().(*pass)
	defer e.passes.Put(p)

	if err := p.embed(e.weights, e.Tokenize(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	for i := range e.weights.layers {
		p.transform(&e.weights.layers[i])
	}
	return p.state.meanRow(), nil
}
