"""all-MiniLM-L6-v2 under ONNX Runtime and Hugging Face's tokenizer."""

from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

ROOT = Path(__file__).resolve().parents[2]
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
FLOAT32 = "onnx/model.onnx"
EIGHT_BIT = "onnx/model_quantized.onnx"
MAX_TOKENS = 256


class Model:
    """Embeds one text a call, on one thread, with fused operators."""

    def __init__(self, weights: str = FLOAT32) -> None:
        tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", revision=REVISION))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self.tokenizer = tokenizer.compile()

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        self.session = onnxruntime.InferenceSession(
            hf_hub_download(ONNX_MODEL, weights), options, providers=["CPUExecutionProvider"]
        )

    def tokenize(self, text: str) -> list[int]:
        return [int(token) for token in self.tokenizer.encode(text).ids]

    def embed(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self.tokenize(text)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(["last_hidden_state"], inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)
