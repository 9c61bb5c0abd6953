"""The speed and memory of networks as a picture."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from modsense.reports.network_tables import Curves

_MARKERS = "osD^v"
_COLOURS = 10  # in Matplotlib's cycle


def plot_efficiency(study: Sequence[Curves], title: str) -> Figure:
    """Two panels to a row, on logarithmic axes, so that linear growth is a straight line."""
    rows = (len(study) + 1) // 2
    figure = Figure(figsize=(11, 4 * rows), layout="constrained")
    figure.suptitle(title)
    for position, curves in enumerate(study, start=1):
        axes = figure.add_subplot(rows, 2, position, xscale="log", yscale="log")
        for index, (name, points) in enumerate(curves.values.items()):
            marker = _MARKERS[index // _COLOURS % len(_MARKERS)]
            axes.plot(list(points), list(points.values()), marker=marker, markersize=4, label=name)
        axes.set(title=curves.quantity, xlabel=curves.axis)
        axes.set_xticks(curves.axis_values, [f"{value:,}" for value in curves.axis_values])
        axes.set_xticks([], minor=True)
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure
