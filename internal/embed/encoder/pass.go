package encoder

import "math"

// masked is a score so low that softmax gives it no weight.
const masked = -1e30

// A pass takes one text through the model. Its matrices have a row for each token, and their
// memory is reused for the next text.
type pass struct {
	config  config
	kernels *kernels

	ids []int32
	// state has each token's vector so far, and update is what a step adds to it.
	state, update matrix
	// input is the quantised matrix that the next dense layer reads.
	input codeMatrix

	// These belong to the attention head that is being computed.
	queries, keys, values, scores matrix
	packedKeys, packedValues      linear

	// attended has the outputs of all heads, and expanded is the wide middle of the feed-forward step.
	attended, expanded matrix
	// buf is scratch space for reading the weights file.
	buf []byte
}

// run leaves the vectors of the tokens p.ids in the state.
func (p *pass) run(w *weights) error {
	if err := p.embed(w); err != nil {
		return err
	}
	for i := range w.layers {
		p.transform(&w.layers[i], w.distanceBias)
	}
	return nil
}

// embed sets the state to the embeddings of the tokens and their positions.
func (p *pass) embed(w *weights) error {
	p.reshape(len(p.ids))
	for i, id := range p.ids {
		row := p.state.row(i)
		if err := w.words.read(row, int(id)*len(row), &p.buf); err != nil {
			return err
		}
		for j := range row {
			row[j] += w.tokenType[j]
		}
	}
	p.addAndNormalize(w.positions, w.norm)
	return nil
}

func (p *pass) reshape(tokens int) {
	for _, m := range []*matrix{&p.state, &p.update, &p.attended} {
		m.reshape(tokens, p.config.Hidden)
	}
	for _, m := range []*matrix{&p.queries, &p.keys, &p.values} {
		m.reshape(tokens, p.config.headSize())
	}
	p.expanded.reshape(tokens, p.config.Intermediate)

	// As keys, the tokens are padded to whole panels, and the padding is masked.
	padded := (tokens + panelWidth - 1) / panelWidth * panelWidth
	p.scores.reshape(tokens, padded)
	p.packedKeys.reshape(p.config.headSize(), padded)
	p.packedValues.reshape(padded, p.config.headSize())
	for i := tokens; i < padded; i++ {
		p.packedKeys.bias[i] = masked
	}
}

// transform takes the state through one layer: attention, and then the feed-forward step.
func (p *pass) transform(l *layer, distanceBias matrix) {
	k := p.kernels

	for head := range p.config.Heads {
		p.attend(l, head, distanceBias)
	}
	p.setInput(p.attended, func(int, []float32) {})
	k.multiplyCodes(p.update, &p.input, l.merge)
	p.addAndNormalize(p.update, l.attentionNorm)

	k.multiplyCodes(p.expanded, &p.input, l.expand)
	p.setInput(p.expanded, func(_ int, row []float32) { k.gelu(row) })
	k.multiplyCodes(p.update, &p.input, l.contract)
	p.addAndNormalize(p.update, l.outputNorm)
}

// setInput calls finish on each row of m, and quantises the row into p.input. Doing both
// together keeps the row in the CPU's nearest cache.
func (p *pass) setInput(m matrix, finish func(i int, row []float32)) {
	p.input.reshape(m.rows, m.cols)
	for i := range m.rows {
		finish(i, m.row(i))
		p.input.setRow(p.kernels, i, m.row(i))
	}
}

// attend fills one head's columns of attended with softmax(Q·Kᵀ/√size)·V. It makes the
// head's Q, K and V itself, so that they are still in the cache when they are used.
func (p *pass) attend(l *layer, head int, distanceBias matrix) {
	tokens := p.state.rows
	size := p.config.headSize()
	p.kernels.multiplyCodes(p.queries, &p.input, l.query.slice(head*size, size))
	p.kernels.multiplyCodes(p.keys, &p.input, l.key.slice(head*size, size))
	p.kernels.multiplyCodes(p.values, &p.input, l.value.slice(head*size, size))

	for first := 0; first < tokens; first += panelWidth {
		packTransposed(p.packedKeys.panel(first), p.keys.sliceRows(first, min(panelWidth, tokens-first)))
	}
	for first := 0; first < size; first += panelWidth {
		pack(p.packedValues.panel(first), p.values.sliceCols(first, panelWidth))
	}

	p.packedKeys.apply(p.kernels, p.scores, p.queries)
	if distanceBias.rows > 0 {
		addDistanceBias(p.scores, distanceBias.row(head))
	}
	scale := float32(1 / math.Sqrt(float64(size)))
	for i := range tokens {
		p.kernels.softmax(p.scores.row(i), scale)
	}
	p.packedValues.apply(p.kernels, p.attended.sliceCols(head*size, size), p.scores)
}

// addAndNormalize adds update to the state, normalises it, and makes it the next input.
func (p *pass) addAndNormalize(update matrix, n layerNorm) {
	p.setInput(p.state, func(i int, row []float32) {
		p.kernels.addNorm(row, update.row(i), n.gain, n.bias, p.config.Epsilon)
	})
}
