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
	// words are the token embeddings. They are half of a small model, and a text needs few of
	// them, so they stay on disk.
	words     tensor
	positions matrix
	tokenType []float32
	norm      layerNorm
	layers    []layer
	// distanceBias has no rows unless the model is MPNet.
	distanceBias matrix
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
	if err := r.fill(packed); err != nil {
		return nil, err
	}
	return w, nil
}

// A weightReader reads tensors by name. After an error it reads no more.
type weightReader struct {
	file *tensorFile
	buf  []byte
	err  error

	// layers have their shapes, and are filled later from sources, which has the same order.
	layers  []*dense
	sources []denseSource
}

type denseSource struct {
	weights tensor
	bias    []float32
}

// fill reads the layers from the packed file if it can. Otherwise it packs them and writes that file.
func (r *weightReader) fill(packed string) error {
	if readPacked(packed, r.layers) {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, source := range r.sources {
		group.Go(func() error { return source.pack(r.layers[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if packed != "" {
		_ = writePacked(packed, r.layers) // The cache may be full or read-only, and the model works without it.
	}
	return nil
}

// pack reads and packs one panel at a time, so that the float32 weights are never all in memory.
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
	w.norm = r.layerNorm("embeddings.LayerNorm", c.Hidden)
	if c.ModelType != mpnet {
		w.tokenType = r.values("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Hidden)
	} else if r.err == nil {
		w.positions = w.positions.sliceRows(mpnetFirstPosition, c.MaxTokens)
		w.tokenType = make([]float32, c.Hidden)
		w.distanceBias = r.distanceBias(c)
	}
}

func (r *weightReader) layer(l *layer, index int, c config) {
	prefix := fmt.Sprintf("encoder.layer.%d.", index)
	if c.ModelType == mpnet {
		r.mpnetAttention(l, prefix, c)
	} else {
		r.bertAttention(l, prefix, c)
	}
	r.dense(&l.expand, prefix+"intermediate.dense", c.Hidden, c.Intermediate)
	r.dense(&l.contract, prefix+"output.dense", c.Intermediate, c.Hidden)
	l.outputNorm = r.layerNorm(prefix+"output.LayerNorm", c.Hidden)
}

func (r *weightReader) bertAttention(l *layer, prefix string, c config) {
	r.dense(&l.query, prefix+"attention.self.query", c.Hidden, c.Hidden)
	r.dense(&l.key, prefix+"attention.self.key", c.Hidden, c.Hidden)
	r.dense(&l.value, prefix+"attention.self.value", c.Hidden, c.Hidden)
	r.dense(&l.merge, prefix+"attention.output.dense", c.Hidden, c.Hidden)
	l.attentionNorm = r.layerNorm(prefix+"attention.output.LayerNorm", c.Hidden)
}

func (r *weightReader) layerNorm(name string, size int) layerNorm {
	return layerNorm{gain: r.values(name+".weight", size), bias: r.values(name+".bias", size)}
}

func (r *weightReader) dense(d *dense, name string, inputs, outputs int) {
	source := denseSource{bias: r.values(name+".bias", outputs), weights: r.find(name+".weight", outputs, inputs)}
	if r.err == nil {
		*d = newDense(inputs, outputs)
		r.layers = append(r.layers, d)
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
