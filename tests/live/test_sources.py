import json
import shutil
import socket
import struct
import subprocess
from contextlib import closing, contextmanager
from threading import Event, Timer

import numpy as np
import pytest
import zmq
from hypothesis import given, settings
from hypothesis import strategies as st

from modsense.errors import RecordingError, UsageError
from modsense.recordings.live import rtl_tcp
from modsense.recordings.live.addresses import open_source
from modsense.recordings.live.receiver import Receiver
from modsense.recordings.live.source import Disconnected, Lost
from modsense.recordings.live.stream_tags import split_tags


@contextmanager
def receive(source, messages):
    """The source's chunks, which end after a minute so that a fault fails the test and does not hang it."""
    stop = Event()
    watchdog = Timer(60, stop.set)
    watchdog.start()
    try:
        with closing(Receiver(source, messages.append).chunks(stop)) as chunks:
            yield chunks
    finally:
        watchdog.cancel()


def take(chunks, count):
    """The chunks that hold the next `count` samples."""
    taken = []
    while sum(chunk.iq.size for chunk in taken) < count:
        taken += filter(None, [next(chunks)])
    return taken


def joined(chunks):
    return np.concatenate([chunk.iq for chunk in chunks])


@pytest.mark.parametrize(
    ("options", "commands"),
    [
        ({}, [(2, 2_048_000)]),
        ({"gain_db": "auto", "sample_rate_hz": 250e3}, [(2, 250_000), (3, 0)]),
        ({"center_hz": 433.92e6, "gain_db": 28.0}, [(2, 2_048_000), (1, 433_920_000), (3, 1), (4, 280)]),
    ],
)
def test_rtl_tcp_is_tuned_again_after_a_lost_connection(replay_server, options, commands):
    # The first connection ends between an I and its Q.
    server = replay_server([bytes([192, 0]) * 1000 + b"\xff", bytes([128, 160]) * 500])
    messages = []
    with receive(open_source(server.address, **options), messages) as chunks:
        assert set(joined(take(chunks, 1000))) == {0.5 - 1j}
        assert next(chunks) is None
        after = take(chunks, 500)
    assert set(joined(after)) == {0.25j}
    assert after[0].first_sample > 1000
    assert server.commands() == [commands, commands]
    assert [message.split()[0] for message in messages] == ["connected", "lost", "reconnected"]


@pytest.mark.skipif(not shutil.which("rtl_433"), reason="needs rtl_433")
def test_rtl_433_hears_the_replay_server_and_tunes_it_as_we_do(replay_server):
    on_off = np.zeros(600_000)
    for index, bit in enumerate(f"{0xA5C3:016b}"):
        start = 100_000 + 500 * index
        on_off[start : start + (100 if bit == "1" else 300)] = 100
    pairs = np.stack([on_off, 0 * on_off], axis=1) + np.random.default_rng(0).normal(128, 2, (600_000, 2))
    theirs, ours = (replay_server([pairs.astype(np.uint8).tobytes()]) for _ in range(2))
    decoder = "n=test,m=OOK_PWM,s=400,l=1200,r=4000"
    tuning = ["-d", f"rtl_tcp:127.0.0.1:{theirs.port}", "-f", "433.92M", "-s", "250k", "-g", "28"]
    command = ["rtl_433", "-c", "0", *tuning, "-R", "0", "-X", decoder, "-F", "json", "-E", "quit"]
    output = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    assert json.loads(output)["codes"] == ["{16}a5c3"]
    with receive(
        open_source(ours.address, sample_rate_hz=250e3, center_hz=433.92e6, gain_db=28), []
    ) as chunks:
        take(chunks, 600_000)
    assert set(ours.commands()[0]) <= set(theirs.commands()[0])


def test_a_server_that_falls_silent_is_left(replay_server, monkeypatch):
    monkeypatch.setattr(rtl_tcp, "SILENCE_LIMIT_S", 1.0)
    with closing(open_source(replay_server([b"ab"]).address).events(Event())) as events:
        lost = next(event for event in events if isinstance(event, Disconnected))
    assert "silent for 1 s" in lost.message


def test_a_server_of_another_kind_is_named(replay_server):
    server = replay_server([b""], greeting=b"HTTP/1.1 400 Bad Request")
    with pytest.raises(RecordingError, match="not an rtl_tcp server"):
        list(Receiver(open_source(server.address), print).chunks(Event()))


def test_a_first_connection_that_is_refused_is_an_error():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"rtl_tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(RecordingError, match=address):
            list(Receiver(open_source(address), print).chunks(Event()))


@pytest.mark.parametrize(
    ("address", "options", "cause"),
    [
        ("capture.cu8", {}, "must be rtl_tcp"),
        ("-", {}, "give --format"),
        ("-", {"sample_format": "rf32"}, "must send I and Q"),
        ("zmq://127.0.0.1", {}, "needs a port"),
        ("zmq://127.0.0.1:99999", {}, "out of range"),
        ("zmq://127.0.0.1:1", {"gain_db": 3}, "rtl_tcp only"),
        ("rtl_tcp://127.0.0.1", {"sample_rate_hz": 500e3}, "900,001"),
        ("rtl_tcp://127.0.0.1", {"center_hz": 5e9}, "4.29 GHz"),
        ("rtl_tcp://127.0.0.1", {"sample_format": "cs8"}, "always sends cu8"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_connecting(address, options, cause):
    with pytest.raises(UsageError, match=cause):
        open_source(address, **options)


@pytest.fixture
def ramp(tmp_path):
    path = tmp_path / "ramp.cf32"
    (np.arange(1000) * (1 - 1j)).astype(np.complex64).tofile(path)
    return path


def assert_is_the_ramp(iq):
    np.testing.assert_array_equal(iq, (iq[0].real + np.arange(iq.size)) % 1000 * (1 - 1j))


@pytest.mark.parametrize("options", [[], ["tags", "key"]])
def test_gnu_radio_samples_arrive_intact_across_a_restart(flowgraph, ramp, options):
    process, port = flowgraph(ramp, 200e3, *options)
    messages = []
    with receive(open_source(f"zmq://127.0.0.1:{port}", sample_rate_hz=200e3), messages) as chunks:
        assert_is_the_ramp(joined(take(chunks, 20_000)))
        process.kill()
        process.wait()
        while next(chunks) is not None:
            pass
        flowgraph(ramp, 200e3, *options, port=port)
        assert_is_the_ramp(joined(take(chunks, 20_000)))
    assert [message.split()[0] for message in messages] == ["waiting", "connected", "lost", "connected"]


@pytest.fixture
def publish():
    """Sends messages to a source that has subscribed, and gives the source's events."""
    with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
        publisher.linger = 0
        port = publisher.bind_to_random_port("tcp://127.0.0.1")
        with closing(open_source(f"zmq://127.0.0.1:{port}").events(Event())) as events:
            next(events)
            publisher.recv()

            def send(*messages):
                for message in messages:
                    publisher.send(message)
                return (event for event in events if not isinstance(event, str))

            yield send


def tag_header(first_item, tag_count=0):
    return struct.pack("=HBQQ", 0x5FF0, 1, first_item, tag_count)


def test_a_jump_in_the_senders_count_is_a_loss(publish):
    events = publish(tag_header(50) + bytes(80), tag_header(60) + bytes(80), tag_header(100) + bytes(8))
    assert [next(events) for _ in range(4)] == [bytes(80), bytes(80), Lost(30), bytes(8)]


def test_a_message_of_another_type_is_not_misread(publish):
    with pytest.raises(RecordingError, match="12 bytes is not whole cf32"):
        next(publish(bytes(12)))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, 3) | st.just(2**64 - 1), st.lists(st.integers(0, 14) | st.just(255), max_size=60))
def test_any_tags_leave_a_tail_of_the_message(tag_count, body):
    message = tag_header(7, tag_count) + bytes(body)
    first_item, data = split_tags(message)
    assert (first_item, data) == (None, message) or (first_item == 7 and bytes(body).endswith(data))
