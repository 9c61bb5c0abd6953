"""A client of rtl_tcp. It sets the rate, frequency and gain, and has no way to switch on the bias tee."""

import socket
import struct
from collections.abc import Generator, Iterator
from threading import Event
from typing import Literal

from modsense.errors import RecordingError, UsageError
from modsense.recordings.formats import parse_format
from modsense.recordings.live.source import READ_BYTES, Disconnected, SourceEvent

Gain = float | Literal["auto"]

DEFAULT_PORT = 1234
DEFAULT_RATE_HZ = 2_048_000
# A working server sends at least twice a second.
SILENCE_LIMIT_S = 5.0
RETRY_S = 0.5

_POLL_S = 0.1
_GREETING_BYTES = 12
_SET_FREQUENCY, _SET_RATE, _SET_MANUAL_GAIN, _SET_GAIN = 1, 2, 3, 4


class RtlTcpSource:
    sample_format = parse_format("cu8")
    can_wait: bool | None = False

    def __init__(
        self,
        host: str,
        port: int,
        sample_rate_hz: float | None,
        center_hz: float | None,
        gain_db: Gain | None,
    ) -> None:
        self.name = f"rtl_tcp://{host}:{port}"
        self._address = host, port
        # The server's settings cannot be read, so the rate is known only by setting it.
        rate_hz = round(sample_rate_hz or DEFAULT_RATE_HZ)
        self.sample_rate_hz: float | None = float(rate_hz)
        self._commands = _commands(rate_hz, center_hz, gain_db)

    def events(self, stop: Event) -> Iterator[SourceEvent]:
        has_connected = False
        while not stop.is_set():
            try:
                connection = self._connect()
            except (OSError, UnicodeError):
                if not has_connected:
                    raise
                stop.wait(RETRY_S)
                continue
            yield f"{'reconnected' if has_connected else 'connected'} to {self.name}"
            has_connected = True
            with connection:
                cause = yield from _receive(connection, stop)
            if not stop.is_set():
                yield Disconnected(f"lost the connection to {self.name} ({cause}); reconnecting")
                stop.wait(RETRY_S)

    def _connect(self) -> socket.socket:
        connection = socket.create_connection(self._address, timeout=SILENCE_LIMIT_S)
        try:
            greeting = b""
            while len(greeting) < _GREETING_BYTES:
                if not (part := connection.recv(_GREETING_BYTES - len(greeting))):
                    raise ConnectionError("closed before its greeting; it may have another client")
                greeting += part
            if not greeting.startswith(b"RTL0"):
                raise RecordingError(f"{self.name}: is not an rtl_tcp server")
            connection.sendall(self._commands)
        except BaseException:
            connection.close()
            raise
        return connection


def _receive(connection: socket.socket, stop: Event) -> Generator[bytes, None, str]:
    """The server's bytes, and then why they ended."""
    connection.settimeout(_POLL_S)
    silence_s = 0.0
    while not stop.is_set() and silence_s < SILENCE_LIMIT_S:
        try:
            data = connection.recv(READ_BYTES)
        except TimeoutError:
            silence_s += _POLL_S
            continue
        except OSError as error:
            return error.strerror or str(error)
        if not data:
            return "closed by the server"
        silence_s = 0.0
        yield data
    return f"silent for {SILENCE_LIMIT_S:g} s"


def _commands(rate_hz: int, center_hz: float | None, gain_db: Gain | None) -> bytes:
    # The server never replies, so a value that it would refuse has to be caught here.
    if not (225_000 < rate_hz <= 300_000 or 900_000 < rate_hz <= 3_200_000):
        raise UsageError(f"an RTL-SDR samples at 225,001-300,000 or 900,001-3,200,000 Hz, got {rate_hz:,}")
    commands = [(_SET_RATE, rate_hz)]
    if center_hz is not None:
        if not 0 < round(center_hz) < 1 << 32:
            raise UsageError(f"rtl_tcp tunes between 0 and 4.29 GHz, got {center_hz:g} Hz")
        commands.append((_SET_FREQUENCY, round(center_hz)))
    if gain_db == "auto":
        commands.append((_SET_MANUAL_GAIN, 0))
    elif gain_db is not None:
        if not -10 <= gain_db <= 100:
            raise UsageError(f"the gain must be between -10 and 100 dB, got {gain_db:g}")
        commands += [(_SET_MANUAL_GAIN, 1), (_SET_GAIN, round(10 * gain_db) % (1 << 32))]
    return b"".join(struct.pack(">BI", *command) for command in commands)
