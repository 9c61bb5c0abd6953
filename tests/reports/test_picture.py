import io
import tracemalloc
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread

import modsense
from modsense.errors import UsageError
from modsense.recordings import from_array
from modsense.reports.overview import survey


def brightness_at(figure, time, frequency):
    """Of the brightest pixel within one of that place."""
    pixels = imread(io.BytesIO(figure._repr_png_()))[::-1, :, :3].mean(axis=2)
    x, y = figure.axes[0].transData.transform((time, frequency)).astype(int)
    return pixels[y - 1 : y + 2, x - 1 : x + 2].max()


def test_noise_is_drawn_at_its_power(Air):
    levels = survey(from_array(0.01 * Air(200_000).iq)).levels_dbfs
    assert 10 * np.log10(np.mean(10 ** (levels / 10))) == pytest.approx(-40, abs=0.1)


def test_a_pulse_shows_wherever_it_falls_among_the_frames():
    peaks = []
    for position in range(30_000, 30_256, 5):
        iq = np.zeros(65_536, complex)
        iq[position] = 1
        peaks.append(survey(from_array(iq)).levels_dbfs.max())
    assert np.ptp(peaks) < 6.1  # at worst, two looks share it where each window is at half height


def test_a_short_burst_shows_in_a_long_recording_in_flat_memory(Air, tmp_path):
    air = Air(500_000)
    quiet = (8 * air.iq.view(np.float32)).astype(np.int8)
    loud = (8 * air.add(air.qpsk(2000, 10), start=250_000, offset=0.25, power_db=5).iq.view("f4")).astype(
        "i1"
    )
    with (tmp_path / "long.cs8").open("wb") as file:
        for part in range(40):
            (loud if part == 27 else quiet).tofile(file)
    modsense.plot(air.iq[:100])  # so that imports are not counted
    tracemalloc.start()
    figure = modsense.plot(tmp_path / "long.cs8", sample_rate_hz=1e6, center_hz=100e6)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert brightness_at(figure, 13.751, 100.25e6) > 0.5
    assert max(brightness_at(figure, 13.751, 99.75e6), brightness_at(figure, 13, 100.25e6)) < 0.3
    assert peak_bytes < 50e6  # the samples take 160 MB


def test_a_box_lies_round_its_signal_in_the_units_it_was_classified_with(Air, make_signal):
    axes = modsense.plot(Air(100_000).iq, [make_signal(20_000, (0.1, 0.2), sample_count=30_000)]).axes[0]
    (outline,) = axes.collections[-1].get_paths()
    np.testing.assert_allclose(outline.get_extents().intervalx, (0.02, 0.05), atol=4e-4)
    np.testing.assert_allclose(outline.get_extents().intervaly, (433.1e6, 433.2e6), atol=8e3, rtol=0)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Time (ms)", "Frequency (MHz)")
    assert [text.get_text() for text in axes.texts] == ["GMSK"]


def test_a_signal_that_wraps_round_has_a_box_at_each_edge_and_no_rate_is_made_up(Air, make_signal):
    axes = modsense.plot(Air(10_000).iq, [make_signal(band=(0.4, 0.55), rate_hz=None)]).axes[0]
    bands = [outline.get_extents().intervaly for outline in axes.collections[-1].get_paths()]
    np.testing.assert_allclose(bands, [(0.4, 0.5), (-0.5, -0.45)], atol=0.02)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Time (samples)", "Offset from centre (fs)")


def test_two_hundred_signals_all_get_boxes_and_no_labels_overlap(Air, make_signal):
    rng = np.random.default_rng(0)
    signals = [
        make_signal(int(rng.integers(95_000)), (low, low + 0.01), modulation=label, family=family)
        for low in rng.uniform(-0.5, 0.49, 100)
        for label, family in [("PI4DQPSK", "psk"), ("256QAM", "qam")]
    ]
    figure = modsense.plot(Air(100_000).iq, signals)
    FigureCanvasAgg(figure).draw()
    axes = figure.axes[0]
    labels = [text.get_bbox_patch().get_window_extent() for text in axes.texts]
    assert len(axes.collections[-1].get_paths()) == 200
    assert len(np.unique(axes.collections[-1].get_edgecolor(), axis=0)) == 2
    assert len(labels) > 150
    assert not any(one.overlaps(other) for one, other in combinations(labels, 2))


def test_names_and_labels_stay_text(Air, make_signal, tmp_path):
    path = tmp_path / "$\\bad{$ <b>&.cf32"
    Air(5000).iq.tofile(path)
    figure = modsense.plot(path, [make_signal(modulation="$\\x$", family="$\\y$")])
    with rc_context({"svg.fonttype": "none"}):
        text = "".join(ElementTree.fromstring(figure.encoded("svg")).itertext())
    assert all(each in text for each in (path.name, "$\\x$", "$\\y$"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("iq", [np.zeros(5000, complex), np.ones(1, complex), np.cos(np.arange(5000))])
def test_silent_tiny_and_real_recordings_can_be_drawn(iq):
    figure = modsense.plot(iq, [])
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.axes[0].get_ylim()[0] == pytest.approx(-0.5 if np.iscomplexobj(iq) else 0, abs=0.04)


def test_signals_of_another_recording_are_refused(make_signal):
    with pytest.raises(UsageError, match="another recording"):
        modsense.plot(np.ones(200, complex), [make_signal()])
