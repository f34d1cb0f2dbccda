"""pyannote's speaker vectors, for those slots only in which someone speaks.

The pipeline's own loop runs the model on every slot of every window, and most slots are empty.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from earmark.recording import SAMPLE_RATE
from earmark.stages.audio.samples import Samples
from earmark.stages.batches import in_batches
from earmark.stages.speakers.windows import Vectors

Activity = NDArray[np.bool_]
"""By window, frame and slot."""


class Embedder:
    def __init__(self, pipeline: Any, threads: int) -> None:
        self._pipeline = pipeline
        self._model = pipeline._embedding
        self._length = round(pipeline._segmentation.duration * SAMPLE_RATE)
        self._step = round(pipeline._segmentation.step * SAMPLE_RATE)
        # pyannote holds an ONNX model to one thread, so several calls can run side by side.
        self._lanes = threads if hasattr(self._model, "session_") else 1

    def embed(
        self, samples: Samples, active: Activity, on_share: Callable[[float], None]
    ) -> Vectors:
        """By window and slot, and NaN where the slot is empty."""
        padded = np.pad(samples, (0, self._length + self._step))
        windows = torch.from_numpy(padded).unfold(0, self._length, self._step)
        masks = torch.from_numpy(self._masks(active)).float()
        vectors = np.full((*active.shape[::2], self._model.dimension), np.nan, dtype=np.float32)
        slots = [(window, slot) for window, slot in np.argwhere(active.any(axis=1)).tolist()]

        def of_lane(lane: NDArray[np.int64]) -> Any:
            window, slot = lane.T
            return self._model(windows[window, None], masks=masks[window, :, slot])

        def of_batch(batch: Sequence[tuple[int, int]]) -> Any:
            lanes = np.array_split(np.array(batch), min(self._lanes, len(batch)))
            return np.concatenate(list(pool.map(of_lane, lanes)))

        with ThreadPoolExecutor(self._lanes) as pool:
            made = in_batches(of_batch, slots, self._pipeline.embedding_batch_size * self._lanes)
            for done, (place, vector) in enumerate(zip(slots, made, strict=True)):
                vectors[place] = vector
                on_share(done / len(slots))
        return vectors

    def _masks(self, active: Activity) -> Activity:
        """Without overlapped speech, unless too little would be left."""
        if not self._pipeline.embedding_exclude_overlap:
            return active
        alone = active & (active.sum(axis=2, keepdims=True) == 1)
        fewest = math.ceil(active.shape[1] * self._model.min_num_samples / self._length)
        return np.where(alone.sum(axis=1, keepdims=True) > fewest, alone, active)
