"""Sample formats: their names, and their conversion to floats with a full scale of 1."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsense.errors import UsageError

FORMAT_CHOICES = "cu8, cs8, cu16, cs16, cs32, cf32, cf64, or a SigMF datatype such as ci16_be"

_NAME = re.compile(r"([cr])(f32|f64|[isu](?:8|16|32))(?:_(le|be))?")


@dataclass(frozen=True)
class SampleFormat:
    """How one sample is stored. `kind` is NumPy's letter for a component: f, i or u."""

    kind: str
    component_bytes: int
    is_complex: bool = True
    big_endian: bool = False

    @property
    def sample_bytes(self) -> int:
        return self.component_bytes * (2 if self.is_complex else 1)

    @property
    def datatype(self) -> str | None:
        """The SigMF name, where there is one."""
        order = "" if self.component_bytes == 1 else "_be" if self.big_endian else "_le"
        name = f"{'c' if self.is_complex else 'r'}{self.kind}{8 * self.component_bytes}{order}"
        return name if _NAME.fullmatch(name) else None

    def decode(self, stored: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The components in the contiguous bytes of whole samples, I before Q."""
        width = self.component_bytes
        if width == 3:
            # NumPy has no 24-bit type, so WAV's triples become the top of 32-bit words.
            words = np.zeros((stored.size // 3, 4), np.uint8)
            words[:, 1:] = stored.reshape(-1, 3)
            stored, width = words.ravel(), 4
        return to_full_scale(stored.view(f"{'>' if self.big_endian else '<'}{self.kind}{width}"))


def parse_format(name: str) -> SampleFormat:
    """A SigMF datatype, or its usual short form: little-endian, with s for signed."""
    match = _NAME.fullmatch(name.lower())
    if match is None:
        raise UsageError(f"unknown sample format {name!r}; the choices are {FORMAT_CHOICES}")
    domain, component, order = match.groups()
    return SampleFormat(component[0].replace("s", "i"), int(component[1:]) // 8, domain == "c", order == "be")


def to_full_scale(components: NDArray[Any]) -> NDArray[np.float32]:
    """Floats keep their value. Integers are divided by 2^(bits - 1), unsigned ones after losing as much."""
    kind, width = components.dtype.kind, components.dtype.itemsize
    # No converter gives 64 bits: such integers are plain numbers, NumPy's default.
    if kind == "f" or width == 8:
        with np.errstate(over="ignore", invalid="ignore"):
            return components.astype(np.float32, copy=False)
    half_range = 1 << (8 * width - 1)
    if kind == "u":
        components = (components ^ half_range).view(f"i{width}")
    scaled = components.astype(np.float32)
    scaled *= 1 / half_range
    return scaled
