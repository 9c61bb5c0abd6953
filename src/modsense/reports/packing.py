"""Arrays as short text for the report's script."""

import base64
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np

from modsense.dsp.spectra import Reals
from modsense.reports.overview import Overview
from modsense.reports.subject import Scale

Json = dict[str, Any]

_TOP_CODE = 254
_GAP_CODE = 255
_SHADES = 64


def pack(values: Reals, low: float, high: float, steps: int = _TOP_CODE) -> str:
    """A deflated byte for each value: 0 for `low` or less, `steps` for `high` or more, and 255 for NaN."""
    codes = np.rint(np.clip((values - low) / (high - low), 0, 1) * steps)
    content = np.nan_to_num(codes, nan=_GAP_CODE).astype(np.uint8).tobytes()
    return base64.b64encode(zlib.compress(content, 1)).decode("ascii")


def pack_axis(scale: Scale, low: float, high: float) -> Json:
    return asdict(scale) | {"low": float(low), "high": float(high)}


def pack_image(overview: Overview) -> Json:
    columns, rows = overview.levels_dbfs.shape
    cells = pack(overview.levels_dbfs, *overview.contrast_dbfs(), _SHADES - 1)
    return {"columns": columns, "rows": rows, "shades": _SHADES, "cells": cells}
