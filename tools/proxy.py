"""A loopback proxy in front of Neo4j that fails as networks do. Tests and benchmarks use it."""

import select
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

# Whole Bolt messages.
COMMIT = b"\x00\x02\xb0\x12\x00\x00"
RESET = b"\x00\x02\xb0\x0f\x00\x00"

# Takes what a client is sending, and says whether the fault strikes now.
Trigger = Callable[[bytes], bool]


def nth(number: int, text: bytes) -> Trigger:
    """Strikes once, when `text` is sent for the given time."""
    seen = iter(range(1, 2**62))
    return lambda sent: text in sent and next(seen) == number


def every(number: int, text: bytes) -> Trigger:
    """Strikes each time that `text` has been sent so many more times."""
    seen = iter(range(1, 2**62))
    return lambda sent: text in sent and next(seen) % number == 0


def never(sent: bytes) -> bool:
    return False


class Proxy:
    """Forwards to the server at `uri`, which must be on loopback."""

    def __init__(self, uri: str) -> None:
        self._server = ("127.0.0.1", int(uri.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"
        self.cut: Trigger = never  # the connection breaks before the server hears the message
        self.lose_reply: Trigger = never  # it breaks after the server has acted on the message
        self.outage = 0.0  # for how many seconds after a fault no connection lasts
        self.frozen = False  # connections open and stay open, and nothing comes through them
        self.faults = 0
        self.unanswered: list[bytes] = []  # what was sent on dropped connections
        self._down_until = self._silent_before = 0.0

    def drop_idle_connections(self) -> None:
        """As a balancer does: those that are open stay open, and nothing comes through them."""
        self._silent_before = time.monotonic()

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._down_until = float("inf")
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection(self._server) as server:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._forward(client, server)

    def _forward(self, client: socket.socket, server: socket.socket) -> None:
        opened = time.monotonic()
        while time.monotonic() >= self._down_until:
            for source in select.select([client, server], [], [], 0.1)[0]:
                while self.frozen and time.monotonic() >= self._down_until:
                    time.sleep(0.05)
                if not (data := source.recv(1 << 16)):
                    return
                if opened < self._silent_before:
                    self.unanswered.append(data)
                elif source is server:
                    client.sendall(data)
                elif self.cut(data):
                    self._strike()
                    return
                else:
                    server.sendall(data)
                    if self.lose_reply(data):
                        server.recv(1 << 16)
                        self._strike()
                        return

    def _strike(self) -> None:
        self.faults += 1
        self._down_until = time.monotonic() + self.outage
