"""BERT and MPNet sentence encoders in NumPy, as the reference for models that come without ONNX files."""

import json
import math
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

Array = NDArray[np.float32]


class Bert:
    """Embeds one text a call, without rounding, by the mean of its tokens."""

    def __init__(self, model: str) -> None:
        self.config = json.loads(Path(hf_hub_download(model, "config.json")).read_text())
        self.config |= json.loads(Path(hf_hub_download(model, "sentence_bert_config.json")).read_text())
        self.weights: dict[str, Array] = load_file(hf_hub_download(model, "model.safetensors"))
        tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=self.config["max_seq_length"])
        self.tokenizer = tokenizer.compile()

    def tokenize(self, text: str) -> list[int]:
        return [int(token) for token in self.tokenizer.encode(text).ids]

    def embed(self, text: str) -> Array:
        ids = self.tokenize(text)
        x = self.norm("embeddings", self.table("word")[ids] + self.positions(len(ids)))
        for index in range(self.config["num_hidden_layers"]):
            x = self.transform(f"encoder.layer.{index}", x)
        mean = x.mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)

    def table(self, name: str) -> Array:
        return self.weights[f"embeddings.{name}_embeddings.weight"]

    def positions(self, tokens: int) -> Array:
        return np.asarray(self.table("position")[:tokens] + self.table("token_type")[0])

    def attention(self, name: str, x: Array) -> Array:
        attended = self.attend([f"{name}.self.{part}" for part in ("query", "key", "value")], x, np.zeros(1, np.float32))
        return self.norm(f"{name}.output", x + self.dense(f"{name}.output.dense", attended))

    def transform(self, layer: str, x: Array) -> Array:
        x = self.attention(f"{layer}.attention", x)
        wide = self.dense(f"{layer}.intermediate.dense", x)
        wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        return self.norm(f"{layer}.output", x + self.dense(f"{layer}.output.dense", wide))

    def attend(self, names: list[str], x: Array, bias: Array) -> Array:
        queries, keys, values = (
            self.dense(name, x).reshape(len(x), self.config["num_attention_heads"], -1).swapaxes(0, 1) for name in names
        )
        scores = queries @ keys.swapaxes(1, 2) / math.sqrt(keys.shape[2]) + bias
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        shares /= shares.sum(axis=2, keepdims=True)
        return np.asarray((shares @ values).swapaxes(0, 1).reshape(x.shape))

    def dense(self, name: str, x: Array) -> Array:
        return np.asarray(x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"])

    def norm(self, name: str, x: Array) -> Array:
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        return np.asarray(x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"])


class MPNet(Bert):
    """Differs from BERT in its positions, and in a bias for the distance between two tokens."""

    def positions(self, tokens: int) -> Array:
        return self.table("position")[2 : 2 + tokens]

    def attention(self, name: str, x: Array) -> Array:
        attended = self.attend([f"{name}.attn.{part}" for part in "qkv"], x, self.distance_bias(len(x)))
        return self.norm(name, x + self.dense(f"{name}.attn.o", attended))

    def distance_bias(self, tokens: int) -> Array:
        distance = np.arange(tokens)[None, :] - np.arange(tokens)[:, None]
        far = 8 + (2 * np.log2(np.maximum(abs(distance), 8) / 8)).astype(int)
        bucket = np.where(abs(distance) < 8, abs(distance), np.minimum(far, 15)) + 16 * (distance > 0)
        return np.asarray(self.weights["encoder.relative_attention_bias.weight"][bucket].transpose(2, 0, 1))
