"""BERT's encoder (Devlin et al., 2019), with the weights of an ONNX file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.simd.transformer import HEAD_STEP, WIDTH_STEP, Linear, add_and_norm, attend

WORDS = "embeddings.word_embeddings.weight"
# Enough to use each weight many times, and few enough for the processor's cache.
TOKENS_PER_BATCH = 256


class NotBert(Exception):
    """The network has other parts, or other sizes, than these kernels take."""


class LayerNorm(NamedTuple):
    gain: np.ndarray
    bias: np.ndarray
    epsilon: float


class Layer(NamedTuple):
    query_key_value: Linear
    attention_output: Linear
    attention_norm: LayerNorm
    intermediate: Linear
    output: Linear
    output_norm: LayerNorm


class Weights:
    """A network's parameters, by the names that the `transformers` library gives them."""

    def __init__(self, network: Path, epsilon: float) -> None:
        import onnx

        graph, self._epsilon = onnx.load(network, load_external_data=False).graph, epsilon
        self._tensors = {
            each.name: each
            for each in graph.initializer
            if each.data_type == each.FLOAT and each.data_location != each.EXTERNAL
        }
        self._prefix = next((name.removesuffix(WORDS) for name in self._tensors if name.endswith(WORDS)), "")
        # An ONNX export drops the matrices' names, so each is identified by the bias that is added after it.
        matrices = {node.output[0]: node.input[1] for node in graph.node if node.op_type == "MatMul"}
        for inputs in (node.input for node in graph.node if node.op_type == "Add"):
            for bias, product in (inputs, reversed(inputs)):
                if bias.endswith(".bias") and (matrix := matrices.get(product)) in self._tensors:
                    self._tensors[f"{bias.removesuffix('.bias')}.weight"] = self._tensors[matrix]

    def array(self, name: str, *shape: int) -> np.ndarray:
        """A size of -1 stands for any."""
        from onnx.numpy_helper import to_array

        tensor = self._tensors.get(self._prefix + name)
        if tensor is None or len(tensor.dims) != len(shape):
            raise NotBert(name)
        if any(wanted not in (-1, size) for wanted, size in zip(shape, tensor.dims, strict=True)):
            raise NotBert(name)
        return to_array(tensor)

    def linear(self, names: Sequence[str], depth: int, width: int) -> Linear:
        """Several layers that read the same states become one."""
        return Linear(
            np.hstack([self.array(f"{name}.weight", depth, width) for name in names]),
            np.hstack([self.array(f"{name}.bias", width) for name in names]),
        )

    def norm(self, name: str, width: int) -> LayerNorm:
        gain, bias = (self.array(f"{name}.LayerNorm.{part}", width) for part in ("weight", "bias"))
        return LayerNorm(gain, bias, self._epsilon)

    def layer(self, name: str, width: int, inner: int) -> Layer:
        return Layer(
            self.linear(
                [f"{name}.attention.self.{part}" for part in ("query", "key", "value")], width, width
            ),
            self.linear([f"{name}.attention.output.dense"], width, width),
            self.norm(f"{name}.attention.output", width),
            self.linear([f"{name}.intermediate.dense"], width, inner),
            self.linear([f"{name}.output.dense"], inner, width),
            self.norm(f"{name}.output", width),
        )


class Bert:
    def __init__(self, network: Path, config: Json) -> None:
        sizes = ("hidden_size", "intermediate_size", "num_attention_heads", "num_hidden_layers")
        width, inner, self._heads, layers = (config.get(name) or 0 for name in sizes)
        if config.get("model_type") != "bert" or min(width, inner, self._heads, layers) < 1:
            raise NotBert("config")
        if width % WIDTH_STEP or inner % WIDTH_STEP or width % (self._heads * HEAD_STEP):
            raise NotBert("sizes")
        weights = Weights(network, config.get("layer_norm_eps", 1e-12))
        self.width = width
        self._words = weights.array(WORDS, -1, width)
        self._first_type = weights.array("embeddings.token_type_embeddings.weight", -1, width)[0]
        self._positions = weights.array("embeddings.position_embeddings.weight", -1, width)
        self._norm = weights.norm("embeddings", width)
        self._layers = [weights.layer(f"encoder.layer.{number}", width, inner) for number in range(layers)]

    def batches(self, lengths: np.ndarray) -> list[np.ndarray]:
        """Texts of any length go together, without padding."""
        firsts = np.unique(lengths.cumsum() // TOKENS_PER_BATCH, return_index=True)[1]
        return np.split(np.arange(len(lengths)), firsts)[1:]

    def states(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """For the token ids of each text, their last hidden states."""
        lengths = np.array(list(map(len, texts)), np.int64)
        states = self._words[np.concatenate(texts)] + self._first_type
        add_and_norm(states, self._positions[np.concatenate(list(map(np.arange, lengths)))], *self._norm)
        for layer in self._layers:
            attended = attend(layer.query_key_value(states), lengths, self._heads)
            add_and_norm(states, layer.attention_output(attended), *layer.attention_norm)
            add_and_norm(states, layer.output(layer.intermediate(states, with_gelu=True)), *layer.output_norm)
        return np.split(states, lengths.cumsum()[:-1])
