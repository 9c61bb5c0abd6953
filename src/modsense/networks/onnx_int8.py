"""Put any chosen layers of a graph into 8 bits, with ONNX's standard quantise and dequantise operators.

ONNX Runtime's own tool calibrates again at each call, and finding the sensitive layers takes a hundred.
"""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime
from numpy.typing import NDArray
from onnx_ir.passes import common as passes

FEWEST_WEIGHTS = 512  # a smaller layer saves less than its extra operators cost
# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
LARGEST_WEIGHT = 64
LARGEST_BIAS = 1 << 30

Ranges = dict[str, tuple[float, float]]  # the least and greatest value of each named tensor


def find_layers(graph: onnx.ModelProto) -> dict[str, int]:
    """The layers that can be quantised, by the name of their output, with their numbers of weights."""
    layers = {}
    for node in ir.from_proto(graph).graph:
        if node.op_type not in ("Conv", "Gemm", "MatMul"):
            continue
        constants = [value.const_value for value in node.inputs[1:] if value is not None]
        if any(each is None for each in constants):
            continue
        weight, *bias = (each.numpy() for each in constants if each is not None)
        # Depthwise convolutions have few weights, and each channel has a range of its own.
        is_dense = weight.shape[1] > 1 if node.op_type == "Conv" else weight.ndim == 2
        if is_dense and weight.size >= FEWEST_WEIGHTS and all(each.ndim == 1 for each in bias):
            layers[str(node.outputs[0].name)] = weight.size
    return layers


def observe_ranges(
    graph: onnx.ModelProto, layers: Collection[str], batches: Iterable[NDArray[np.float32]]
) -> Ranges:
    """What goes into and comes out of each layer on these frames."""
    names = sorted(
        {
            name
            for node in graph.graph.node
            if node.output[0] in layers
            for name in (node.input[0], *node.output)
        }
    )
    opened = onnx.ModelProto()
    opened.CopyFrom(graph)
    del opened.graph.output[:]
    opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(opened.SerializeToString(), options, ["CPUExecutionProvider"])
    ranges = dict.fromkeys(names, (0.0, 0.0))
    for frames in batches:
        for name, values in zip(names, session.run(names, {"frames": frames}), strict=True):
            ranges[name] = (
                min(ranges[name][0], float(values.min())),
                max(ranges[name][1], float(values.max())),
            )
    return ranges


def with_int8_layers(graph: onnx.ModelProto, layers: Collection[str], ranges: Ranges) -> onnx.ModelProto:
    """A copy in which these layers have a scale for their input and one for each output channel's weights."""
    model = ir.from_proto(graph)
    chosen = [node for node in model.graph if node.outputs[0].name in layers]
    spans = [(ranges[_input(node, 0).name or ""], ranges[node.outputs[0].name or ""]) for node in chosen]
    for node, (input_range, output_range) in zip(chosen, spans, strict=True):
        _quantise(model.graph, node, input_range, output_range)
    passes.RemoveUnusedNodesPass()(model)
    passes.NameFixPass()(model)
    model.graph.sort()
    return ir.to_proto(model)


def _input(node: ir.Node, index: int) -> ir.Value:
    value = node.inputs[index]
    assert value is not None
    return value


def _stored(node: ir.Node, index: int) -> NDArray[np.float32]:
    tensor = _input(node, index).const_value
    assert tensor is not None
    return tensor.numpy()


def _quantise(
    graph: ir.Graph, node: ir.Node, input_range: tuple[float, float], output_range: tuple[float, float]
) -> None:
    def add(kind: str, *inputs: ir.Value | NDArray[Any], **attributes: int) -> ir.Value:
        values = [each if isinstance(each, ir.Value) else constant(each) for each in inputs]
        graph.append(added := ir.node(kind, values, attributes))
        return added.outputs[0]

    def constant(array: NDArray[Any]) -> ir.Value:
        name = f"q{len(graph.initializers)}"
        graph.register_initializer(value := ir.Value(name=name, const_value=ir.tensor(array, name=name)))
        return value

    def rounded(value: ir.Value, span: tuple[float, float]) -> ir.Value:
        grid = [constant(each) for each in _grid(*span)]
        return add("DequantizeLinear", add("QuantizeLinear", value, *grid), *grid)

    input_step, weight = _grid(*input_range)[0], _stored(node, 1)
    axis = 0 if node.op_type == "Conv" or node.attributes.get_int("transB") else 1
    others = tuple(each for each in range(weight.ndim) if each != axis)
    bias = _stored(node, 2) if len(node.inputs) > 2 else np.zeros(1, np.float32)
    steps = np.maximum(
        np.abs(weight).max(axis=others) / LARGEST_WEIGHT, np.abs(bias) / input_step / LARGEST_BIAS
    )
    steps = np.maximum(steps, 1e-20)
    whole = np.rint(weight / np.expand_dims(steps, others)).astype(np.int8)
    node.replace_input_with(0, rounded(_input(node, 0), input_range))
    node.replace_input_with(
        1, add("DequantizeLinear", whole, steps, np.zeros(steps.size, np.int8), axis=axis)
    )
    if len(node.inputs) > 2:
        whole_bias = np.rint(bias / (steps * input_step)).astype(np.int32)
        node.replace_input_with(2, add("DequantizeLinear", whole_bias, steps * input_step, axis=0))
    if node.op_type == "Conv":  # the integer convolution cannot give floats, as the products can
        uses = list(node.outputs[0].uses())
        result = rounded(node.outputs[0], output_range)
        for reader, index in uses:
            reader.replace_input_with(index, result)


def _grid(low: float, high: float) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """The step and the zero of 256 levels that span a range with 0 in it."""
    step = max(high - low, 1e-12) / 255
    return np.array(step, np.float32), np.array(round(-low / step), np.uint8)
