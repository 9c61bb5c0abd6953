import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from threading import Timer

import numpy as np
import pytest

from modsense.models.model import load_model
from modsense.recordings.live.receiver import Chunk
from modsense.workflows.listening import Tracker

COMMAND = [sys.executable, "-c", "from modsense.cli.main import main; main()", "listen"]
RATE_HZ = 250_000
TUNING = ["--rate", "250k", "--freq", "433.92M"]

needs_posix = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")


def make_stream(duration_s, on_s):
    """Noise, with 2FSK 50 kHz above the centre from on_s[0] to on_s[1]."""
    rng = np.random.default_rng(0)
    iq = rng.normal(0, 0.02, (round(duration_s * RATE_HZ), 2)) @ [1, 1j]
    start, stop = (round(seconds * RATE_HZ) for seconds in on_s)
    cycles = 0.2 + 0.02 * np.repeat(rng.choice([-1, 1], (stop - start) // 25), 25)
    iq[start:stop] += 0.3 * np.exp(2j * np.pi * np.cumsum(cycles))
    return iq.astype(np.complex64)


def as_cu8(iq):
    return (128 * iq.view(np.float32) + 128).round().astype(np.uint8).tobytes()


@contextmanager
def listening(*arguments):
    """The running command and its reports. A watchdog keeps a fault from hanging the test."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *arguments, *TUNING, "--json"], **pipes) as process:
        watchdog = Timer(60, process.kill)
        watchdog.start()
        try:
            yield process, map(json.loads, process.stdout)
        finally:
            watchdog.cancel()
            process.kill()


def interrupt(process, reports):
    process.send_signal(signal.SIGINT)
    remaining = list(reports)
    assert process.wait() == 0
    assert b"Traceback" not in process.stderr.read()
    return remaining


def assert_is_the_transmitter(report):
    assert (report["family"], report["frequency_hz"]) == ("fsk", pytest.approx(433.97e6, abs=2e3))


def test_a_burst_is_reported_within_a_second_of_samples_after_its_end():
    tracker = Tracker(load_model(), RATE_HZ, 433.92e6)
    stream = make_stream(2, (0.8, 1.1))
    chunks = [Chunk(stream[at : at + 5000], 10 * RATE_HZ + at, 1e9) for at in range(0, stream.size, 5000)]
    (timed,) = (timed for chunk in chunks for timed in tracker.push(chunk) if timed.sighting.final)
    assert timed.time.timestamp() - 1e9 == pytest.approx(10.8, abs=0.01)
    assert_is_the_transmitter(asdict(timed.sighting.signal))


def test_a_continuous_signal_keeps_its_id_until_its_final_report():
    stream = as_cu8(make_stream(8, (0.5, 7)))
    done = subprocess.run(
        [*COMMAND, "-", "--format", "cu8", *TUNING, "--json"], input=stream, capture_output=True
    )
    *provisional, last = map(json.loads, done.stdout.splitlines())
    assert len(provisional) >= 3
    assert {(report["id"], report["final"]) for report in provisional} == {(last["id"], False)}
    assert (last["final"], done.returncode) == (True, 0)
    assert (last["start_s"], last["duration_s"]) == pytest.approx((0.5, 6.5), abs=0.02)
    assert_is_the_transmitter(last)


def test_piped_output_is_a_plain_row_a_report():
    stream = as_cu8(make_stream(1, (0.2, 0.4)))
    done = subprocess.run([*COMMAND, "-", "--format", "cu8", *TUNING], input=stream, capture_output=True)
    header, *_, row = done.stdout.decode("ascii").splitlines()
    assert (header.split()[0], row.split()[-1]) == ("UTC", "ended")
    assert len(header) == len(row) <= 80


@needs_posix
def test_rtl_tcp_keeps_ids_and_times_right_across_a_reconnection(replay_server):
    server = replay_server([as_cu8(make_stream(0.5, (0.1, 0.3)))] * 2)
    with listening(server.address) as (process, reports):
        finals = (report for report in reports if report["final"])
        first, second = next(finals), next(finals)
        assert interrupt(process, reports) == []
    assert_is_the_transmitter(first)
    assert_is_the_transmitter(second)
    assert first["id"] < second["id"]
    apart = datetime.fromisoformat(second["time"]) - datetime.fromisoformat(first["time"])
    assert apart.total_seconds() >= 0.49
    assert second["start_s"] - first["start_s"] >= 0.49


@needs_posix
def test_ctrl_c_ends_a_signal_that_gnu_radio_is_still_sending(flowgraph, tmp_path):
    make_stream(1, (0, 1)).tofile(tmp_path / "loop.cf32")
    _, port = flowgraph(tmp_path / "loop.cf32", RATE_HZ)
    with listening(f"zmq://127.0.0.1:{port}") as (process, reports):
        first = next(reports)
        remaining = interrupt(process, reports)
    (last,) = (report for report in remaining if report["final"] and report["id"] == first["id"])
    assert not first["final"]
    assert_is_the_transmitter(last)
