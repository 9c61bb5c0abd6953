"""A network as an ONNX graph of standard operators."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import onnx_ir as ir
import onnxscript.optimizer
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import nn

from modsense.errors import UsageError
from modsense.networks.classifier import Classifier
from modsense.networks.layers import fold_norms
from modsense.networks.onnx_rewrites import speed_up
from modsense.networks.scan.onnx_form import CALLED_FUNCTIONS, onnx_scan

OPSET = 18  # as in onnx_form.py: the exporter cannot mix two
FOLD_LIMIT_VALUES = 1 << 24


def to_onnx(network: nn.Module, length: int, *, any_length: bool = False) -> onnx.ModelProto:
    """The graph from float32 "frames" (batch, 2, length) to "logits", for any batch.

    With `any_length` the time axis is free too, which needs a network whose weights suit any length.
    """
    if any_length and isinstance(network, Classifier) and network.length is not None:
        raise UsageError(f"this network takes only {network.length} samples, so it cannot export any length")
    network = fold_norms(network).cpu().float()
    example = torch.zeros(2, 2, length)
    network(example)  # the exporter would bury a complaint about the length in its own report
    with _quiet():
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["frames"],
            output_names=["logits"],
            dynamic_shapes=({0: "batch", 2: "time"} if any_length else {0: "batch"},),
            custom_translation_table={torch.ops.modsense.selective_scan.default: onnx_scan},
            opset_version=OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        for called in CALLED_FUNCTIONS:
            function = ir.serde.deserialize_function(called.to_function_proto())
            program.model.functions[function.identifier()] = function
        # The default limits are too low to settle the reshaping of any but the smallest weights.
        onnxscript.optimizer.optimize(
            program.model, input_size_limit=FOLD_LIMIT_VALUES, output_size_limit=FOLD_LIMIT_VALUES
        )
        speed_up(program.model)
    # The exporter notes each node's stack trace, with the paths of the machine that ran it.
    ClearMetadataAndDocStringPass()(program.model)
    return program.model_proto


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's remarks on optional packages and on its own deprecations."""
    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(previous)
