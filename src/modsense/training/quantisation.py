"""Choose which layers go into 8 bits: as many as can, while the answers stay what they were."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx

from modsense.models.framing import unit_peak
from modsense.models.model import Model
from modsense.networks.onnx_int8 import find_layers, observe_ranges, with_int8_layers
from modsense.training.held_frames import HeldFrames
from modsense.training.scoring import Scores

RANGE_FRAMES = 1024
PROBE_SAMPLES = 1 << 18  # in the frames that each layer is tried on alone
MOST_PROBE_FRAMES = 512
# Both are judged on validation frames. The first is half of what is promised, to leave room for chance.
MOST_ACCURACY_LOST = 0.0025
MOST_DIVERGENCE_NATS = 0.005  # this one holds even when the frames are too few to show a loss


@dataclass(frozen=True)
class Quantised:
    graph: onnx.ModelProto
    int8_layers: int
    float_layers: int  # that were too sensitive


def quantise(graph: onnx.ModelProto, held: HeldFrames, load: Callable[[onnx.ModelProto], Model]) -> Quantised:
    """Ranges and sensitivities come from training frames, and the number of layers from validation frames."""
    layers = find_layers(graph)
    if not layers:
        return Quantised(graph, 0, 0)
    model = load(graph)
    frames = unit_peak(held.sample("train", RANGE_FRAMES).frames())
    ranges = observe_ranges(graph, layers, np.array_split(frames, -(-len(frames) // 8)))

    probe_count = min(MOST_PROBE_FRAMES, max(16, PROBE_SAMPLES // model.card.frame_samples))
    probes = np.random.default_rng(0).permutation(frames)[:probe_count]
    expected = model.scores(probes)
    harm = {
        layer: _divergence_nats(expected, load(with_int8_layers(graph, [layer], ranges)).scores(probes))
        for layer in layers
    }
    worst_first = sorted(layers, key=lambda layer: -harm[layer] / layers[layer])

    validation = held.sample("validation")
    before = validation.scores(model.scores)

    def is_faithful(float_count: int) -> bool:
        after = validation.scores(load(with_int8_layers(graph, worst_first[float_count:], ranges)).scores)
        lost = validation.accuracy(before, model.card) - validation.accuracy(after, model.card)
        return lost <= MOST_ACCURACY_LOST and _divergence_nats(before, after) <= MOST_DIVERGENCE_NATS

    float_count = bisect_left(range(len(layers)), True, key=is_faithful)
    chosen = worst_first[float_count:]
    return Quantised(with_int8_layers(graph, chosen, ranges), len(chosen), float_count)


def _divergence_nats(expected: Scores, found: Scores) -> float:
    """Kullback and Leibler's, as a mean over frames."""
    return float(np.mean(np.sum(np.exp(expected) * (expected - found), axis=1)))
