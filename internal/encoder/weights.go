package encoder

import (
	"cmp"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// weights are a model's parameters.
type weights struct {
	// The vectors of words are half of a small model, and a text needs few of
	// them, so they stay on disk.
	words     tensor
	positions matrix
	tokenType []float32
	norm      layerNorm
	layers    []layer
}

type layer struct {
	Query, Key, Value, Merge dense
	AttentionNorm            layerNorm
	Expand, Contract         dense
	OutputNorm               layerNorm
}

type layerNorm struct{ Gain, Bias []float32 }

func readWeights(path string, c config) (w *weights, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	tensors, err := readTensorFile(file)
	if err != nil {
		return nil, err
	}

	w = &weights{layers: make([]layer, c.Layers)}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	group.Go(func() error { return (&weightReader{file: tensors}).embeddings(w, c) })
	for i := range w.layers {
		group.Go(func() error { return (&weightReader{file: tensors}).layer(&w.layers[i], i, c) })
	}
	return w, group.Wait()
}

// A weightReader reads tensors by name. After an error it reads no more.
type weightReader struct {
	file *tensorFile
	buf  []byte
	err  error
}

func (r *weightReader) embeddings(w *weights, c config) error {
	w.words = r.find("embeddings.word_embeddings.weight", c.Vocabulary, c.Hidden)
	w.positions = matrix{
		values: r.values("embeddings.position_embeddings.weight", c.Positions, c.Hidden),
		rows:   c.Positions, cols: c.Hidden, stride: c.Hidden,
	}
	w.tokenType = r.values("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Hidden)
	w.norm = r.layerNorm("embeddings.LayerNorm", c.Hidden)
	return r.err
}

func (r *weightReader) layer(l *layer, index int, c config) error {
	prefix := fmt.Sprintf("encoder.layer.%d.", index)
	*l = layer{
		Query:         r.dense(prefix+"attention.self.query", c.Hidden, c.Hidden),
		Key:           r.dense(prefix+"attention.self.key", c.Hidden, c.Hidden),
		Value:         r.dense(prefix+"attention.self.value", c.Hidden, c.Hidden),
		Merge:         r.dense(prefix+"attention.output.dense", c.Hidden, c.Hidden),
		AttentionNorm: r.layerNorm(prefix+"attention.output.LayerNorm", c.Hidden),
		Expand:        r.dense(prefix+"intermediate.dense", c.Hidden, c.Intermediate),
		Contract:      r.dense(prefix+"output.dense", c.Intermediate, c.Hidden),
		OutputNorm:    r.layerNorm(prefix+"output.LayerNorm", c.Hidden),
	}
	return r.err
}

func (r *weightReader) layerNorm(name string, size int) layerNorm {
	return layerNorm{Gain: r.values(name+".weight", size), Bias: r.values(name+".bias", size)}
}

// dense packs an output at a time, so that the float32 weights are never held.
func (r *weightReader) dense(name string, inputs, outputs int) dense {
	bias := r.values(name+".bias", outputs)
	t := r.find(name+".weight", outputs, inputs)
	if r.err != nil {
		return dense{}
	}
	d, k := newDense(inputs, outputs), fastestKernels()
	row := make([]float32, inputs)
	for i := 0; i < outputs && r.err == nil; i++ {
		r.err = t.read(row, i*inputs, &r.buf)
		k.rotate(row, row)
		d.setOutput(i, row, bias[i])
	}
	return d
}

func (r *weightReader) values(name string, shape ...int) []float32 {
	t := r.find(name, shape...)
	if r.err != nil {
		return nil
	}
	values := make([]float32, t.data.Size()/floatBytes)
	r.err = t.read(values, 0, &r.buf)
	return values
}

func (r *weightReader) find(name string, shape ...int) tensor {
	t, err := r.file.tensor(name, shape...)
	r.err = cmp.Or(r.err, err)
	return t
}
