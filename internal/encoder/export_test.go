package encoder

// UsePlainKernels must come before e's first text.
func (e *Encoder) UsePlainKernels() { e.kernels = plainKernels }
