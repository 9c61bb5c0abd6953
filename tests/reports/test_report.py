import base64
import json
import re
import shutil
import zlib

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from modsense.errors import RecordingError
from modsense.recordings import from_array
from modsense.reports import report
from modsense.reports.closeup import close_up
from modsense.reports.results import Failure, Result
from modsense.reports.subject import Subject
from modsense.signals import Candidate

MARKUP = '</script><img src=x onerror="document.title=1"><!--{{ 7*7 }}&amp;'


def render(recording, *signals_by_path, failures=()):
    results = [
        Result(path, (tuple(signals),), recording.segments, recording.sample_rate_hz, recording.center_hz)
        for path, signals in signals_by_path
    ]
    subjects = {result.path: [Subject(recording, result.channels[0])] for result in results}
    return report.render_report([*results, *failures], lambda result: subjects[result.path])


def content_of(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def trace_of(chart):
    """A line chart's points in the units of its axes."""
    codes = np.frombuffer(zlib.decompress(base64.b64decode(chart["line"])), np.uint8)
    x, y = chart["x"], chart["y"]
    values = np.where(codes == 255, np.nan, y["low"] + codes / 254 * (y["high"] - y["low"]))
    return x["step"] * np.linspace(x["low"], x["high"], codes.size), y["step"] * values


@pytest.fixture(scope="module")
def band(Air):
    air = Air(200_000)
    air.add(air.qpsk(60_000, 20), start=10_000, offset=-0.3, power_db=12)
    air.add(air.fsk(40_000, 100, 4), start=90_000, offset=0.2, power_db=20)
    air.add(np.ones(30_000), start=160_000, offset=0.0)
    return from_array(air.iq / 100, sample_rate_hz=1e6, center_hz=433e6)


@pytest.fixture
def signals(make_signal):
    psk = {"family": "psk", "modulation": "QPSK", "symbol_rate_hz": 50e3, "snr_db": 24.0}
    candidates = (Candidate("QPSK", 0.9), Candidate("8PSK", 0.07), Candidate("16QAM", 0.01))
    return [
        make_signal(10_000, (-0.328, -0.272), sample_count=60_000, candidates=candidates, **psk),
        make_signal(
            90_000, (0.165, 0.235), sample_count=40_000, modulation="2FSK", symbol_rate_hz=10e3, snr_db=100.0
        ),
        make_signal(
            160_000, (-1e-5, 1e-5), sample_count=30_000, family="carrier", modulation="CW", snr_db=9.0
        ),
    ]


def test_the_charts_measure_what_was_sent(band, signals):
    charts = {chart["title"]: chart for chart in close_up(Subject(band, signals), signals[1])["charts"]}
    assert list(charts) == ["Spectrogram", "Spectrum", "Amplitude", "Instantaneous frequency"]
    # An index of 4 at 10 kBd puts the tones 20 kHz to each side.
    _, frequency_hz = trace_of(charts["Instantaneous frequency"])
    assert np.nanmedian(np.abs(frequency_hz)) == pytest.approx(20e3, rel=0.05)
    offset_hz, level_dbfs = trace_of(charts["Spectrum"])
    assert abs(offset_hz[level_dbfs.argmax()]) == pytest.approx(20e3, abs=1e3)
    power = np.trapezoid(10 ** (level_dbfs / 10), offset_hz / 1e6)
    assert 10 * np.log10(power) == pytest.approx(-20, abs=0.3)
    time_s, amplitude = trace_of(charts["Amplitude"])
    assert (time_s[-1], np.median(amplitude)) == pytest.approx((0.04, 0.1), rel=0.03)


def test_a_constellation_needs_no_sample_rate(band, signals, make_signal):
    bare = make_signal(
        10_000, signals[0].band, None, None, 60_000, family=None, candidates=signals[0].candidates
    )
    charts = close_up(Subject(from_array(band.read(0, 100_000)), [bare]), bare)["charts"]
    assert charts[-1]["title"] == "Constellation, as QPSK"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample_count", [1, 3, 40, 900])
@pytest.mark.parametrize("edges", [(0.1, 0.1), (-0.5, 0.5), (0.45, 0.6)])
@pytest.mark.parametrize("gain", [0, 1])
def test_odd_signals_still_get_charts(band, signals, make_signal, sample_count, edges, gain):
    psk = {"family": "psk", "candidates": signals[0].candidates, "symbol_rate_hz": None}
    signal = make_signal(0, edges, sample_count=sample_count, **psk)
    charts = close_up(Subject(from_array(gain * band.read(0, 900)), [signal]), signal)["charts"]
    assert len(json.loads(json.dumps(charts, allow_nan=False))) >= 4


def test_a_crowded_report_stays_under_10_mb_and_says_what_it_left_out(band, make_signal, monkeypatch):
    # Charts as large as real ones can be, without the time that it takes to work them out.
    monkeypatch.setattr(report, "close_up", lambda *_: {"charts": "x" * 40_000})
    rare = make_signal(5, (-0.3, -0.2), modulation="rare", snr_db=1.0)
    crowd = [rare, *(make_signal(start) for start in range(8000))]
    failures = [Failure(f"{index}{'<' * 4000}", "no such file") for index in range(500)]
    html = render(band, ("crowd", crowd), failures=failures)
    assert 8e6 < len(html.encode()) < 10e6
    content = content_of(html)
    page = content["recordings"][0]["page"]
    assert f"Left out: the last {501 - len(content['recordings'])} of 501 recordings." in content["notes"]
    assert f"Left out: {8001 - len(page['signals']):,} of 8,001 signals" in " ".join(page["notes"])
    assert f"the charts of {len(page['signals']) - len(page['closeUps']):,} of" in " ".join(page["notes"])
    assert page["signals"][1]["cells"]["Modulation"][0] == "rare"


def test_recordings_with_signals_get_the_pages_first(band, make_signal):
    short = from_array(band.read(0, 100))
    quiet = [(str(index), []) for index in range(120)]
    content = content_of(render(short, *quiet, ("last", [make_signal(0, sample_count=100)])))
    assert "page" in content["recordings"][-1]
    assert content["notes"] == ["Left out: the pages of 21 recordings that are listed."]


def test_a_recording_that_has_gone_does_not_cost_the_report(band):
    def gone(_result):
        raise RecordingError("no such file")

    html = report.render_report([Result("a.cu8", ((),), band.segments)], gone)
    assert "no such file" in content_of(html)["recordings"][0]["error"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report offline, and afterwards checks that it asked for nothing and raised nothing."""
    page = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
    path, faults = tmp_path / "report.html", []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))

    def open_report(html):
        path.write_text(html, "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def view_of(page):
    """The spectrogram's first and last second, and lowest and highest hertz."""
    label = page.locator("#spectrogram").get_attribute("aria-label")
    return [float(number) for number in re.findall(r"\d[\d.e+-]*", label)]


def point_at(page, time_s, frequency_hz):
    """In the whole view, give or take the axes' margins."""
    box = page.locator("#spectrogram").bounding_box()
    across, down = time_s / 0.2, (433.5e6 - frequency_hz) / 1e6
    return box["x"] + 58 + across * (box["width"] - 68), box["y"] + 6 + down * (box["height"] - 42)


def lit_share(canvas, left, top, width, height):
    """Of a part of a canvas, given in shares of its size."""
    script = """(canvas, [x, y, w, h]) => {
        const { width, height } = canvas;
        const { data } = canvas.getContext("2d").getImageData(x * width, y * height, w * width, h * height);
        return data.filter((value, index) => index % 4 == 1 && value > 90).length / (data.length / 4);
    }"""
    return canvas.evaluate(script, [left, top, width, height])


def test_the_spectrogram_and_the_table_select_in_each_other(show, band, signals):
    page = show(render(band, ("band.cf32", signals)))
    selected, spectrogram = page.locator("tr[aria-selected=true]"), page.locator("#spectrogram")
    expect(selected).to_contain_text("2FSK")
    assert lit_share(spectrogram, 0.12, 0.72, 0.2, 0.02) > 0.9
    assert lit_share(spectrogram, 0.12, 0.2, 0.2, 0.02) < 0.05

    page.mouse.click(*point_at(page, 0.04, 432.7e6))
    expect(selected).to_contain_text("QPSK")
    expect(page.locator("#candidates")).to_contain_text("QPSK90.0%8PSK7.0%16QAM1.0%")
    constellation = page.get_by_role("img", name="Constellation, as QPSK")
    expect(constellation).to_have_attribute("width", re.compile(r"\d+"))
    size = constellation.bounding_box()
    side = size["height"] - 42

    def lit_at(i, q):
        x, y = 58 + side * (0.5 + i / 3.5), 6 + side * (0.5 - q / 3.5)
        return lit_share(constellation, (x - 2) / size["width"], (y - 2) / size["height"], 0.015, 0.02)

    assert min(lit_at(i, q) for i in (-0.707, 0.707) for q in (-0.707, 0.707)) > 0.5
    assert lit_at(0, 0) == lit_at(0.707, 0) == 0

    page.get_by_role("button", name="Zoom to signal").click()
    assert view_of(page)[1] < 0.16
    page.locator("#signals tbody tr", has_text="CW").click()
    start_s, stop_s, low_hz, high_hz = view_of(page)
    assert start_s < 0.175 < stop_s
    assert low_hz < 433e6 < high_hz
    expect(constellation).to_have_count(0)
    page.keyboard.press("ArrowUp")
    expect(selected).to_contain_text("2FSK")


def test_the_spectrogram_zooms_about_the_pointer_and_pans(show, band, signals):
    page = show(render(band, ("band.cf32", signals)))
    expect(page.locator("#title")).to_have_text("band.cf32")
    whole = view_of(page)
    assert whole == pytest.approx([0, 0.2, 432.5e6, 433.5e6], rel=2e-5)
    x, y = point_at(page, 0.05, 433.25e6)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -400 * np.log(2))
    expect(page.locator("#spectrogram")).not_to_have_attribute("aria-label", re.compile(", 0 to"))
    zoomed = view_of(page)
    assert zoomed[:2] == pytest.approx([0.025, 0.125], abs=0.002)
    assert zoomed[2:] == pytest.approx([432.875e6, 433.375e6], abs=1e4)
    page.mouse.down()
    page.mouse.move(*point_at(page, 0.01, 433.25e6))
    page.mouse.up()
    assert view_of(page)[0] - zoomed[0] == pytest.approx(0.02, abs=0.001)
    page.get_by_role("button", name="Show all").click()
    assert view_of(page) == whole


def test_the_table_sorts_by_value_and_filters(show, band, signals):
    page = show(render(band, ("band.cf32", signals)))
    labels = page.locator("#signals .chip")
    expect(labels).to_have_text(["QPSK", "2FSK", "CW"])
    page.get_by_role("button", name="SNR").click()
    expect(labels).to_have_text(["CW", "QPSK", "2FSK"])
    page.get_by_role("button", name="SNR").click()
    expect(labels).to_have_text(["2FSK", "QPSK", "CW"])
    page.fill("#filter", "qpsk Carrier")
    expect(labels).to_have_text(["QPSK", "CW"])
    page.fill("#least-snr", "10")
    expect(labels).to_have_text(["QPSK"])
    expect(page.locator("#shown")).to_have_text("1 of 3 signals")


def test_several_files_open_on_a_summary_and_their_text_stays_text(show, band, make_signal):
    odd = make_signal(modulation=MARKUP, family=MARKUP, candidates=(Candidate(MARKUP, 1.0),))
    page = show(render(band, (MARKUP, [odd]), ("quiet", []), failures=[Failure("bad\udcff", MARKUP)]))
    expect(page.locator("#summary tbody td:first-child")).to_have_text([MARKUP, "quiet", "bad\\udcff"])
    expect(page.locator("#summary .error")).to_have_text(MARKUP)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("#title")).to_have_text(MARKUP)
    expect(page.locator("#candidates")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    page.get_by_role("link", name="All recordings").click()
    page.get_by_role("link", name="quiet").click()
    expect(page.locator("#detail")).to_contain_text("No signal found.")
    assert show(render(band, (MARKUP, []))).title() == f"{MARKUP} - modsense"
