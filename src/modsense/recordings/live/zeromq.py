"""A subscriber to a GNU Radio ZMQ PUB sink, with or without a key or tags."""

from collections.abc import Iterator
from threading import Event

import zmq
from zmq.utils.monitor import recv_monitor_message

from modsense.errors import RecordingError
from modsense.recordings.formats import SampleFormat
from modsense.recordings.live.source import Disconnected, Lost, SourceEvent
from modsense.recordings.live.stream_tags import split_tags

MAX_MESSAGE_BYTES = 64 << 20

_POLL_MS = 100
_HEARTBEAT_MS = 5000


class ZmqSource:
    can_wait: bool | None = False

    def __init__(
        self, host: str, port: int, sample_format: SampleFormat, sample_rate_hz: float | None
    ) -> None:
        self._address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self.name = f"zmq://{self._address}"
        self.sample_format = sample_format
        self.sample_rate_hz = sample_rate_hz

    def events(self, stop: Event) -> Iterator[SourceEvent]:
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        try:
            subscriber = context.socket(zmq.SUB)
            subscriber.ipv6 = self._address.startswith("[")
            subscriber.maxmsgsize = MAX_MESSAGE_BYTES
            # Without heartbeats a pulled cable would look like silence for ever.
            subscriber.heartbeat_ivl = _HEARTBEAT_MS
            subscriber.subscribe(b"")
            monitor = subscriber.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
            subscriber.connect(f"tcp://{self._address}")
            yield f"waiting for {self.name}"
            yield from self._receive(subscriber, monitor, stop)
        except zmq.ZMQError as error:
            raise RecordingError(f"{self.name}: {error.strerror}") from error
        finally:
            context.destroy(linger=0)

    def _receive(
        self, subscriber: zmq.Socket[bytes], monitor: zmq.Socket[bytes], stop: Event
    ) -> Iterator[SourceEvent]:
        """ZMQ reconnects by itself; the monitor tells where the samples break."""
        poller = zmq.Poller()
        poller.register(subscriber, zmq.POLLIN)
        poller.register(monitor, zmq.POLLIN)
        next_item: int | None = None
        is_connected = False
        while not stop.is_set():
            ready = dict(poller.poll(_POLL_MS))
            if subscriber in ready:
                # A key, if the sink has one, is the frame before.
                first_item, data = split_tags(subscriber.recv_multipart()[-1])
                count = self._count_samples(data)
                if first_item is not None and next_item is not None and first_item > next_item:
                    yield Lost(first_item - next_item)
                next_item = None if first_item is None else first_item + count
                yield data
            elif monitor in ready:
                was_connected, next_item = is_connected, None if is_connected else next_item
                is_connected = recv_monitor_message(monitor)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED
                if is_connected:
                    yield f"connected to {self.name}"
                elif was_connected:
                    yield Disconnected(f"lost the connection to {self.name}; reconnecting")

    def _count_samples(self, data: bytes) -> int:
        count, spare_bytes = divmod(len(data), self.sample_format.sample_bytes)
        if spare_bytes:
            raise RecordingError(
                f"{self.name}: a message of {len(data)} bytes is not whole {self.sample_format.datatype} "
                "samples; give the sink's type with --format"
            )
        return count
