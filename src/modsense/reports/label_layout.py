"""Finds room for labels beside their boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modsense.dsp.spectra import Reals


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def size(self) -> tuple[float, float]:
        return self.width, self.height

    @property
    def corners(self) -> Reals:
        left, bottom, right, top = self
        return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def place_labels(sizes: Sequence[tuple[float, float]], boxes: Sequence[Box], frame: Box) -> list[Box | None]:
    """A place within `frame` for the label of each of the first boxes, or None where there is no room.

    No label touches another, or hides more than half of a box.
    """
    edges = np.array(boxes).reshape(-1, 4)
    areas = np.prod(edges[:, 2:] - edges[:, :2], axis=1)
    taken = np.zeros((len(sizes), 4))
    places: list[Box | None] = []
    for index, (size, box) in enumerate(zip(sizes, boxes, strict=False)):
        free = (
            place
            for place in _beside(box, size, frame)
            if not _shared_areas(place, taken).any() and (_shared_areas(place, edges) <= areas / 2).all()
        )
        places.append(next(free, None))
        taken[index] = places[-1] or 0
    return places


def _beside(box: Box, size: tuple[float, float], frame: Box) -> list[Box]:
    """Above, below, to either side, and inside."""
    width, height = size
    left, level = min(box.left, frame.right - width), box.top - height
    corners = [(left, box.top), (left, box.bottom - height), (box.right, level), (box.left - width, level)]
    return [
        Box(x, y, x + width, y + height)
        for x, y in [*corners, (left, level)]
        if frame.left <= x <= frame.right - width and frame.bottom <= y <= frame.top - height
    ]


def _shared_areas(box: Box, edges: Reals) -> Reals:
    sides = np.minimum(edges[:, 2:], box[2:]) - np.maximum(edges[:, :2], box[:2])
    areas: Reals = np.prod(np.maximum(sides, 0), axis=1)
    return areas
