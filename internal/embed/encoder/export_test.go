package encoder

// UsePlainKernels must come before e's first text.
func (e *Encoder) UsePlainKernels() { e.kernels = plainKernels }

// LoadTokenizer returns an Encoder that can only tokenize.
func LoadTokenizer(dir string) (*Encoder, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	t, err := readTokenizer(dir, c)
	return &Encoder{tokenizer: t}, err
}

// Pass returns a function that takes text through the model, in the same memory each time.
func (e *Encoder) Pass(text string) func() error {
	p := e.passes.New().(*pass)
	p.ids = e.Tokenize(text)
	return func() error { return p.run(e.weights) }
}

// Tokenize returns the ids that the model reads for text: a first, such as [CLS],
// as many pieces as the model's length allows, and a last.
func (e *Encoder) Tokenize(text string) []int32 {
	return e.tokenizer.tokenize(nil, text)
}
