"""Messages between a supervisor and its own child, over a socket pair."""

import pickle
import socket
from collections import deque
from typing import Any

from fanfold.engine.supervisor.protocol import Done, Yielded

# What a child can be sent, besides a call.
DESCRIBE = "describe"
END = "end"

_HEADER = 8
_READ = 1 << 20  # more than a socket holds, so one read takes all that was sent
# Each leaf costs one of these. A bare tuple pickles in a fifth of the time of one with a class.
_FREQUENT = (Done, Yielded)


class Wire:
    """Unlike `multiprocessing`'s connections, it reads many small messages in one system call."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.inbox: deque[Any] = deque()
        self._buffer = bytearray()
        self._scratch = memoryview(bytearray(_READ))

    def send(self, message: object) -> None:
        if isinstance(message, _FREQUENT):
            framed: tuple[object, ...] = (_FREQUENT.index(type(message)), tuple(message))
        else:
            framed = (None, message)
        data = pickle.dumps(framed, pickle.HIGHEST_PROTOCOL)
        self.socket.sendall(len(data).to_bytes(_HEADER) + data)

    def read(self) -> None:
        """Waits for bytes, and moves each whole message to the inbox."""
        try:
            size = self.socket.recv_into(self._scratch)
        except ConnectionError:
            size = 0
        if not size:
            raise EOFError
        buffer, start = self._buffer, 0
        buffer += self._scratch[:size]
        while (body := start + _HEADER) <= len(buffer):
            end = body + int.from_bytes(buffer[start:body])
            if end > len(buffer):
                break
            kind, content = pickle.loads(buffer[body:end])
            self.inbox.append(content if kind is None else _FREQUENT[kind]._make(content))
            start = end
        del buffer[:start]

    def receive(self) -> Any:
        while not self.inbox:
            self.read()
        return self.inbox.popleft()
