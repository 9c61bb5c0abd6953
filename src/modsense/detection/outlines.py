"""Enough of a steady signal's spectrum to know it again in a later window."""

from dataclasses import dataclass

from modsense.detection.growth import Patch
from modsense.detection.measurement import RESOLVED_BINS
from modsense.detection.waterfall import Waterfall

SHARES = (0.95, 0.5)
EDGE_TOLERANCE, LOOSE_EDGE_TOLERANCE = 0.05, 0.3
POWER_TOLERANCE = 0.1


@dataclass(frozen=True)
class Outline:
    edges: tuple[float, ...]  # of the bands that hold SHARES of its power, in cycles per sample
    power: float

    def matches(self, other: "Outline") -> bool:
        """Whether nothing about the signal seems to have changed."""
        return abs(other.power / self.power - 1) < POWER_TOLERANCE and self._shift(other) < EDGE_TOLERANCE

    def resembles(self, other: "Outline") -> bool:
        """Whether it is the same signal, though it may have faded or changed its programme."""
        return self._shift(other) < LOOSE_EDGE_TOLERANCE

    def _shift(self, other: "Outline") -> float:
        """How far any edge has moved, as a share of the width."""
        pairs = zip(self.edges, other.edges, strict=True)
        return max(abs((ours - theirs + 0.5) % 1 - 0.5) for ours, theirs in pairs) / (
            self.edges[1] - self.edges[0]
        )


def outline_of(waterfall: Waterfall, patch: Patch) -> Outline | None:
    """None unless the signal lasts the whole window, and is wide enough to have a shape."""
    if patch.frames < waterfall.frames or patch.width(0.99) < RESOLVED_BINS:
        return None
    return Outline(
        tuple(edge for share in SHARES for edge in waterfall.band(*patch.edges(share))), patch.energy
    )
