"""A scorecard as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modsense.reports.scorecard import Accuracy, Confusion, Scorecard
from modsense.reports.scorecard_tables import where

MOST_NUMBERED_COLUMNS = 12


def plot_scorecard(card: Scorecard) -> Figure:
    """Accuracy by SNR and by class, reliability, and each confusion matrix."""
    count = bool(card.per_snr) + 2 + len(card.confusions)
    columns = 2 if count == 4 else 3
    rows = -(-count // columns)
    figure = Figure(figsize=(5 * columns, 4.6 * rows), layout="constrained")
    figure.suptitle(f"{card.title}: {card.accuracy:.1%}", parse_math=False)
    panels = (figure.add_subplot(rows, columns, place + 1) for place in range(count))
    if card.per_snr:
        axes = next(panels)
        _draw_accuracies(axes, [each.snr_db for each in card.per_snr], card.per_snr, "o-")
        axes.set(title="By SNR, with 95% intervals", xlabel="SNR, dB")

    axes = next(panels)
    _draw_accuracies(axes, range(len(card.per_class)), card.per_class, "o")
    axes.set_xticks(range(len(card.classes)), card.classes, rotation=90, parse_math=False)
    axes.set(title="By class")

    axes, bins = next(panels), card.calibration.bins
    axes.plot([0, 100], [0, 100], color="0.6", linestyle="--")
    _draw_accuracies(axes, [100 * each.confidence for each in bins], bins, "o-")
    axes.set(title=f"Calibration error {card.calibration.expected_error:.1%}", xlabel="Confidence, %")

    for axes, confusion in zip(panels, card.confusions, strict=True):
        _draw_confusion(axes, card, confusion)
    return figure


def _draw_accuracies(axes: Axes, places: Sequence[float], results: Sequence[Accuracy], style: str) -> None:
    middles = 100 * np.array([each.accuracy for each in results])
    reaches = np.abs(100 * np.array([each.interval for each in results]).T - middles)
    axes.errorbar(places, middles, reaches, fmt=style, markersize=4, capsize=2)
    axes.set(ylabel="Accuracy, %", ylim=(-2, 102))
    axes.grid(alpha=0.3)


def _draw_confusion(axes: Axes, card: Scorecard, confusion: Confusion) -> None:
    counts = np.array(confusion.counts)
    shares = 100 * counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    is_roomy = len(card.answers) <= MOST_NUMBERED_COLUMNS
    axes.tick_params(labelsize=9 if is_roomy else 6)
    axes.set_xticks(range(len(card.answers)), card.answers, rotation=90, parse_math=False)
    axes.set_yticks(range(len(card.classes)), card.classes, parse_math=False)
    axes.set(title=f"Answers {where(confusion)}, % of each class", xlabel="Answer", ylabel="Truth")
    for row, column in np.argwhere((shares >= 0.5) & is_roomy):
        share = shares[row, column]
        colour = "white" if share > 50 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", fontsize=8, color=colour)
