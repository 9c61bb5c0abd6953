"""Networks side by side, as records, Markdown and pictures."""

from statistics import fmean

from matplotlib.figure import Figure
from pydantic import BaseModel, computed_field

from modsense.reports.units import printable


class Entry(BaseModel):
    """One network at one frame length. Accuracies run from 0 to 1."""

    network: str
    length: int
    parameters: int
    macs: int
    seed_accuracies: list[float]
    per_snr: list[tuple[float, float]]  # dB, and the mean accuracy over the seeds
    published_accuracy: float | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def accuracy(self) -> float:
        return fmean(self.seed_accuracies)


class Comparison(BaseModel):
    name: str
    title: str
    data: str
    origin: str
    method: str
    published_data: str | None
    entries: list[Entry]

    @property
    def lengths(self) -> list[int]:
        return sorted({entry.length for entry in self.entries})

    @property
    def heading(self) -> str:
        return f"{self.title}: {printable(self.data)} ({self.origin})"

    def by_network(self) -> dict[str, list[Entry]]:
        names = dict.fromkeys(entry.network for entry in self.entries)
        return {name: [entry for entry in self.entries if entry.network == name] for name in names}


def as_markdown(comparison: Comparison) -> str:
    if len(comparison.lengths) > 1:
        rows = [["Network, by length", *(f"{length:,}" for length in comparison.lengths)]]
        for name, entries in comparison.by_network().items():
            rows.append([name, *(f"{entry.accuracy:.2%}" for entry in entries)])
    else:
        rows = [["Network", "Parameters", "MACs", "Accuracy", "Each seed", "Published"]]
        rows += map(_cells, comparison.entries)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [
        "| " + " | ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) + " |"
        for name, *cells in rows
    ]
    notes = [comparison.method]
    if comparison.published_data:
        notes.append(f"The published figures are the paper's, on {comparison.published_data}.")
    return "\n".join([f"## {comparison.heading}", "", *lines, "", *notes, ""])


def _cells(entry: Entry) -> list[str]:
    seeds = ", ".join(f"{100 * accuracy:.1f}" for accuracy in entry.seed_accuracies)
    published = "" if entry.published_accuracy is None else f"{entry.published_accuracy:.2%}"
    return [
        entry.network,
        f"{entry.parameters:,}",
        f"{entry.macs:,}",
        f"{entry.accuracy:.2%}",
        seeds,
        published,
    ]


def plot_comparison(comparison: Comparison) -> Figure:
    """Accuracy against length where there are several, against SNR where it is known, and else as points."""
    figure = Figure(figsize=(9, 5), layout="constrained")
    figure.suptitle(comparison.heading, parse_math=False)
    axes = figure.add_subplot(ylabel="Accuracy, %")
    lengths = comparison.lengths
    for name, entries in comparison.by_network().items():
        points: list[tuple[float | str, float]] = [(entry.length, entry.accuracy) for entry in entries]
        if len(lengths) == 1:
            points = [*entries[0].per_snr] or [(name, entries[0].accuracy)]
        places, accuracies = zip(*points, strict=True)
        axes.plot(places, [100 * accuracy for accuracy in accuracies], "o-", markersize=4, label=name)
    if len(lengths) > 1:
        axes.set(xscale="log", xlabel="Frame length, samples")
        axes.set_xticks(lengths, [f"{length:,}" for length in lengths])
        axes.set_xticks([], minor=True)
    elif comparison.entries[0].per_snr:
        axes.set(xlabel="SNR label, dB")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    return figure
