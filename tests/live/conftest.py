import shutil
import socket
import struct
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest

# Distributions install GNU Radio for their own interpreter, not for a virtual environment.
SYSTEM_PYTHON = "/usr/bin/python3"
R820T_GREETING = b"RTL0" + struct.pack(">II", 5, 29)


class ReplayServer:
    """An rtl_tcp server on loopback that sends one payload to each client in turn.

    It hangs up after each payload but the last, and keeps the commands that each client sent.
    """

    def __init__(self, payloads, greeting=R820T_GREETING):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(60)
        self.port = self._listener.getsockname()[1]
        self.address = f"rtl_tcp://127.0.0.1:{self.port}"
        self._commands = []
        self._thread = threading.Thread(target=self._serve, args=(payloads, greeting), daemon=True)
        self._thread.start()

    def commands(self):
        """Each client's (code, value) pairs, once all have left."""
        self._thread.join(60)
        return self._commands

    def _serve(self, payloads, greeting):
        with self._listener:
            for number, payload in enumerate(payloads, 1):
                connection, _ = self._listener.accept()
                received = b""
                with connection, suppress(ConnectionError):
                    connection.sendall(greeting)
                    connection.sendall(payload)
                    if number < len(payloads):
                        connection.shutdown(socket.SHUT_WR)
                    while data := connection.recv(4096):
                        received += data
                self._commands.append(list(struct.iter_unpack(">BI", received)))


@pytest.fixture
def replay_server():
    return ReplayServer


@pytest.fixture
def flowgraph():
    """Starts GNU Radio replaying a cf32 file in a loop into a ZMQ PUB sink; gives the process and port."""
    if not shutil.which(SYSTEM_PYTHON) or subprocess.call([SYSTEM_PYTHON, "-c", "import gnuradio.zeromq"]):
        pytest.skip("needs GNU Radio")
    processes = []

    def start(path, rate_hz, *options, port="*"):
        script = Path(__file__).with_name("flowgraph.py")
        command = [SYSTEM_PYTHON, script, path, str(rate_hz), str(port), *options]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        endpoint = next(line for line in processes[-1].stdout if line.startswith("tcp://"))
        return processes[-1], int(endpoint.strip("\0\n").rpartition(":")[2])

    yield start
    for process in processes:
        process.kill()
        process.communicate()
