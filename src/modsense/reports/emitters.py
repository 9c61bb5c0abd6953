"""Gathers the repeated bursts of one emitter."""

from collections import defaultdict
from collections.abc import Iterable

from modsense.signals import Signal

# One emitter's measured width varies with the SNR and the payload.
_MAX_WIDTH_RATIO = 3.0


def gather(signals: Iterable[Signal]) -> list[list[Signal]]:
    """Groups with one label, a like width and a shared centre, in order of first appearance."""
    groups: list[list[Signal]] = []
    by_label: defaultdict[object, list[list[Signal]]] = defaultdict(list)
    for signal in sorted(signals, key=lambda signal: signal.start_sample):
        rivals = by_label[signal.family, signal.modulation, signal.frequency_hz is None]
        group = next((group for group in rivals if _share_a_band(group[0], signal)), None)
        if group is None:
            group = []
            rivals.append(group)
            groups.append(group)
        group.append(signal)
    return groups


def _share_a_band(first: Signal, second: Signal) -> bool:
    (first_center, first_width), (second_center, second_width) = _place(first), _place(second)
    narrow, wide = sorted((first_width, second_width))
    return wide <= _MAX_WIDTH_RATIO * narrow and abs(first_center - second_center) <= wide / 2


def _place(signal: Signal) -> tuple[float, float]:
    """Centre and width: absolute where known, which holds across a retune."""
    if signal.frequency_hz is not None and signal.bandwidth_hz is not None:
        return signal.frequency_hz, signal.bandwidth_hz
    low, high = signal.band
    return (low + high) / 2, high - low
