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
	query, key, value, merge dense
	attentionNorm            layerNorm
	expand, contract         dense
	outputNorm               layerNorm
}

type layerNorm struct{ gain, bias []float32 }

func readWeights(path, packed string, c config) (w *weights, err error) {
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

	r := weightReader{file: tensors}
	w = &weights{layers: make([]layer, c.Layers)}
	r.embeddings(w, c)
	for i := range w.layers {
		r.layer(&w.layers[i], i, c)
	}
	if r.err != nil {
		return nil, r.err
	}
	return w, r.fill(packed)
}

// A weightReader reads tensors by name. After an error it reads no more.
type weightReader struct {
	file *tensorFile
	buf  []byte
	err  error

	// maps have their shapes, and wait to be filled from their sources.
	maps    []*dense
	sources []denseSource
}

type denseSource struct {
	weights tensor
	bias    []float32
}

// fill takes the maps from the packed file if it can, and otherwise writes that.
func (r *weightReader) fill(packed string) error {
	if readPacked(packed, r.maps) {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, source := range r.sources {
		group.Go(func() error { return source.pack(r.maps[i]) })
	}
	err := group.Wait()
	if err == nil && packed != "" {
		_ = writePacked(packed, r.maps) // a cache may be full or read-only
	}
	return err
}

// pack takes a panel at a time, so that the float32 weights are never held whole.
func (s denseSource) pack(d *dense) error {
	var block matrix
	var buf []byte
	block.reshape(panelWidth, d.inputs)
	d.weights = make([]byte, d.inputs*d.outputs())
	for first := 0; first < d.outputs(); first += panelWidth {
		if err := s.weights.read(block.values, first*d.inputs, &buf); err != nil {
			return err
		}
		fastestKernels().rotate(block.values, block.values)
		for i := range panelWidth {
			d.setOutput(first+i, block.row(i), s.bias[first+i])
		}
	}
	return nil
}

func (r *weightReader) embeddings(w *weights, c config) {
	w.words = r.find("embeddings.word_embeddings.weight", c.Vocabulary, c.Hidden)
	w.positions = matrix{
		values: r.values("embeddings.position_embeddings.weight", c.Positions, c.Hidden),
		rows:   c.Positions, cols: c.Hidden, stride: c.Hidden,
	}
	w.tokenType = r.values("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Hidden)
	w.norm = r.layerNorm("embeddings.LayerNorm", c.Hidden)
}

func (r *weightReader) layer(l *layer, index int, c config) {
	prefix := fmt.Sprintf("encoder.layer.%d.", index)
	r.dense(&l.query, prefix+"attention.self.query", c.Hidden, c.Hidden)
	r.dense(&l.key, prefix+"attention.self.key", c.Hidden, c.Hidden)
	r.dense(&l.value, prefix+"attention.self.value", c.Hidden, c.Hidden)
	r.dense(&l.merge, prefix+"attention.output.dense", c.Hidden, c.Hidden)
	l.attentionNorm = r.layerNorm(prefix+"attention.output.LayerNorm", c.Hidden)
	r.dense(&l.expand, prefix+"intermediate.dense", c.Hidden, c.Intermediate)
	r.dense(&l.contract, prefix+"output.dense", c.Intermediate, c.Hidden)
	l.outputNorm = r.layerNorm(prefix+"output.LayerNorm", c.Hidden)
}

func (r *weightReader) layerNorm(name string, size int) layerNorm {
	return layerNorm{gain: r.values(name+".weight", size), bias: r.values(name+".bias", size)}
}

func (r *weightReader) dense(d *dense, name string, inputs, outputs int) {
	source := denseSource{bias: r.values(name+".bias", outputs), weights: r.find(name+".weight", outputs, inputs)}
	if r.err == nil {
		*d = newDense(inputs, outputs)
		r.maps = append(r.maps, d)
		r.sources = append(r.sources, source)
	}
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
