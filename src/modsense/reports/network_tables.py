"""The sizes and speeds of networks, as records and as tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.table import Table


@dataclass(frozen=True)
class NetworkSize:
    """`macs` is for one frame of `length` samples. A figure that was not published is None."""

    name: str
    length: int
    parameters: int
    published_parameters: int | None
    macs: int
    published_operations: int | None


@dataclass(frozen=True)
class Curves:
    """One quantity against one axis: for each network, its value wherever it was measured."""

    quantity: str
    axis: str
    axis_values: tuple[int, ...]
    values: dict[str, dict[int, float]]


def size_table(sizes: Sequence[NetworkSize]) -> Table:
    table = _table("Length", "Parameters", "Published", "MACs", "Published")
    for size in sizes:
        counts = size.length, size.parameters, size.published_parameters, size.macs, size.published_operations
        table.add_row(size.name, *("" if count is None else f"{count:,}" for count in counts))
    if any(size.published_operations for size in sizes):
        table.caption = (
            "The published operations are MACs plus norms for MobileAmcT and the vision models, and twice "
            "the MACs, without recurrent layers, for the rest. MobileAmcT's published parameters leave out "
            "its attention vectors (736 in size M)."
        )
    return table


def curves_table(curves: Curves) -> Table:
    table = _table(*(f"{value:,}" for value in curves.axis_values))
    table.title = f"{curves.quantity}, by {curves.axis}"
    for name, points in curves.values.items():
        table.add_row(name, *(_figure(points[at]) if at in points else "-" for at in curves.axis_values))
    if any(len(points) < len(curves.axis_values) for points in curves.values.values()):
        table.caption = "- would take too long or too much memory, or the length does not suit"
    return table


def _table(*number_headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0, caption_justify="left", min_width=72)
    table.add_column("Network", overflow="fold")
    for heading in number_headings:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
