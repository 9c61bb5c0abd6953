import json

import numpy as np
import pytest


@pytest.fixture
def counts():
    """(time, 2) 8-bit values, which every format holds exactly."""
    return np.random.default_rng(0).integers(-128, 128, (3000, 2))


@pytest.fixture
def iq(counts):
    return ((counts[:, 0] + 1j * counts[:, 1]) / 128).astype(np.complex64)


@pytest.fixture
def write_sigmf(tmp_path):
    def write(data, info=(), captures=(), stem="pass"):
        document = {
            "global": {"core:datatype": "cf32_le", "core:version": "1.2.0", **dict(info)},
            "captures": list(captures),
            "annotations": [],
        }
        (tmp_path / f"{stem}.sigmf-data").write_bytes(bytes(data))
        meta_path = tmp_path / f"{stem}.sigmf-meta"
        meta_path.write_text(json.dumps(document))
        return meta_path

    return write
