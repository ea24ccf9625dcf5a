"""Any sentence model's network, run by onnxruntime."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from isopleth.algorithms.core.progress import spans

# Larger batches leave the processor's cache, and are no quicker.
TOKENS_PER_BATCH = 512


class OnnxNetwork:
    def __init__(self, network: Path) -> None:
        # Otherwise onnxruntime reports its use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def batches(self, lengths: np.ndarray) -> list[np.ndarray]:
        """A batch holds texts of one length, so no work goes to padding."""
        batches = []
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            batches += [rows[start:stop] for start, stop in spans(len(rows), TOKENS_PER_BATCH // length)]
        return batches

    def states(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """For the token ids of each text, their last hidden states, or else the network's own embedding."""
        ids = np.array(texts, np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.tile(np.arange(ids.shape[1]), (len(ids), 1)),
        }
        (states,) = self._session.run([self._output], {name: given[name] for name in self._inputs})
        return list(states[:, None] if states.ndim == 2 else states)
