"""Get a network's weights back from its model file, so that the file is all that fine-tuning needs."""

import base64
import io
import zipfile

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from modsense.errors import ModelError
from modsense.models.model import Model
from modsense.networks.layers import fold_norms
from modsense.training.inference import network_scores

METADATA_KEY = "modsense.weights.1"  # the number is the format's version
PROBE_FRAMES = 8
TOLERANCE = 0.05  # of a log probability


def keep_weights(graph: onnx.ModelProto, network: nn.Module) -> None:
    """Add to the metadata whichever weights the exporter changed beyond recognition, such as an LSTM's."""
    weights = _learned(fold_norms(network))
    found = _find_weights(graph, weights)
    lost = {
        key: value.cpu().numpy()
        for key, value in weights.items()
        if key not in found or not torch.allclose(found[key], value.cpu(), rtol=1e-5, atol=1e-8)
    }
    if lost:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **lost)
        graph.metadata_props.add(key=METADATA_KEY, value=base64.b64encode(buffer.getvalue()).decode())


def recover_weights(graph: onnx.ModelProto, network: nn.Module, model: Model) -> dict[str, Tensor]:
    """The state of `network`, whose norms are folded, in which it gives the answers of `model`."""
    refusal = ModelError(
        "its weights cannot be read back: it is in int8, or from another version of modsense"
    )
    found = _find_weights(graph, _learned(network))
    try:
        for entry in graph.metadata_props:
            if entry.key == METADATA_KEY:
                arrays = np.load(io.BytesIO(base64.b64decode(entry.value)), allow_pickle=False)
                found |= {key: torch.from_numpy(arrays[key]) for key in arrays}
        network.load_state_dict(network.state_dict() | found)
    except (ValueError, RuntimeError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise refusal from error
    if _learned(network).keys() - found.keys():
        raise refusal
    noise = np.random.default_rng(0).standard_normal((PROBE_FRAMES, 2, model.card.frame_samples), np.float32)
    # The median, since a near tie inside a front end may fall either way.
    errors = np.abs(network_scores(network.eval(), noise) - model.scores(noise)).max(axis=1)
    if not np.median(errors) < TOLERANCE:
        raise refusal
    return network.state_dict()


def _learned(network: nn.Module) -> dict[str, Tensor]:
    return {key: value for key, value in network.state_dict().items() if value.is_floating_point()}


def _find_weights(graph: onnx.ModelProto, wanted: dict[str, Tensor]) -> dict[str, Tensor]:
    """The exporter keeps the names of most tensors. A layer's reshaped weight is found through its bias."""
    stored = {each.name: each for each in graph.graph.initializer if each.data_type == onnx.TensorProto.FLOAT}
    readers = {name: node for node in graph.graph.node for name in node.input}
    makers = {name: node for node in graph.graph.node for name in node.output}

    def beside_bias(bias: str) -> np.ndarray | None:
        node = readers.get(bias)
        if node is not None and node.op_type == "Add":
            node = next((makers[name] for name in node.input if name in makers), None)
        if node is None or node.op_type not in ("Conv", "Gemm", "MatMul") or node.input[1] not in stored:
            return None
        array = numpy_helper.to_array(stored[node.input[1]])
        is_transposed = any(each.name == "transB" and each.i for each in node.attribute)
        return array if node.op_type == "Conv" or is_transposed else array.T

    found = {}
    for key, blank in wanted.items():
        array = numpy_helper.to_array(stored[key]) if key in stored else None
        if array is None and key.endswith(".weight"):
            array = beside_bias(key.removesuffix("weight") + "bias")
        if array is not None and array.size == blank.numel():
            found[key] = torch.from_numpy(array.copy()).reshape(blank.shape)
    return found
