"""Run a graph's pointwise layers on (row, channel) matrices, in which every step of every frame is a row.

There a layer is one Gemm, which starts from its bias. In three dimensions it is a MatMul and an Add, and
adding a short vector to every step can take ONNX Runtime longer than the product does.
"""

import onnx_ir as ir

# What these do to a row depends on that row alone.
ELEMENTWISE = {"Abs", "Add", "Div", "Erf", "Exp", "Log", "Mul", "Neg", "Relu", "Sigmoid", "Sub"}
ALONG_AN_AXIS = {"Concat", "LpNormalization"}


def run_on_rows(graph: ir.Graph) -> None:
    """Leaves unused nodes behind, for a later pass to clear."""
    rows_of: dict[ir.Value, ir.Value] = {}

    def add(before: ir.Node, kind: str, inputs: list[ir.Value], **attributes: int | list[int]) -> ir.Value:
        node = ir.node(kind, inputs, attributes)
        graph.insert_before(before, node)
        return node.outputs[0]

    def rows(value: ir.Value, before: ir.Node) -> ir.Value:
        if value not in rows_of:
            rows_of[value] = add(before, "Flatten", [value], axis=2)
        return rows_of[value]

    for node in list(graph):
        result, inputs = node.outputs[0], [value for value in node.inputs if value is not None]
        sizes = _frame_sizes(result)
        if sizes is None or result.is_graph_output():
            continue
        is_near_rows = any(value in rows_of for value in inputs)
        if layer := _layer(node):
            computed = add(node, "Gemm", [rows(layer[0], node), *layer[1:]])
        elif is_near_rows and node.op_type in ELEMENTWISE and all(_fits(each, sizes) for each in inputs):
            computed = add(
                node, node.op_type, [each if _is_row(each) else rows(each, node) for each in inputs]
            )
        elif is_near_rows and node.op_type in ALONG_AN_AXIS and node.attributes.get_int("axis") in (2, -1):
            attributes = {name: each.as_int() for name, each in node.attributes.items()} | {"axis": 1}
            computed = add(node, node.op_type, [rows(each, node) for each in inputs], **attributes)
        else:
            continue
        steps = add(node, "Reshape", [computed, add(node, "Constant", [], value_ints=[-1, *sizes])])
        steps.shape, steps.type = result.shape, result.type
        result.replace_all_uses_with(steps)
        rows_of[steps] = computed


def _frame_sizes(value: ir.Value) -> list[int] | None:
    """The time and channel of a (batch, time, channel) value, if both are fixed and only its batch is not."""
    match list(value.shape or ()):
        case [ir.SymbolicDim(), int(time), int(channels)]:
            return [time, channels]
    return None


def _is_row(value: ir.Value) -> bool:
    return value.shape is not None and len(value.shape) <= 1


def _fits(value: ir.Value, sizes: list[int]) -> bool:
    return _is_row(value) or _frame_sizes(value) == sizes


def _layer(node: ir.Node) -> tuple[ir.Value, ir.Value, ir.Value] | None:
    """The input, weight and bias, if this node adds a bias to the product of steps and a matrix."""
    if node.op_type != "Add":
        return None
    product, bias = node.inputs
    maker = product.producer() if product is not None else None
    if maker is None or maker.op_type != "MatMul" or bias is None or not _is_row(bias):
        return None
    steps, weight = maker.inputs
    if steps is None or weight is None or weight.shape is None or len(weight.shape) != 2:
        return None
    return steps, weight, bias
