"""Let only a few large replies into memory at once. The others wait in their sockets."""

from collections import deque
from collections.abc import Callable

from focuscrawl.download.request_state import RequestState

LARGE_BYTES = 256 * 1024
_AT_ONCE = 6


class LargeReplies:
    def __init__(self) -> None:
        self._admitted: set[int] = set()
        self._waiting: deque[tuple[RequestState, Callable[[], None]]] = deque()

    def admit(self, state: RequestState) -> None:
        """Called once, when a reply turns out to be large. It keeps its place until its lease has ended."""
        state.on_end = lambda: self._leave(state)
        if len(self._admitted) < _AT_ONCE:
            self._admitted.add(id(state))
        elif state.pause:
            self._waiting.append((state, state.pause()))

    def _leave(self, state: RequestState) -> None:
        self._admitted.discard(id(state))
        self._waiting = deque(entry for entry in self._waiting if entry[0] is not state)
        while self._waiting and len(self._admitted) < _AT_ONCE:
            following, resume = self._waiting.popleft()
            self._admitted.add(id(following))
            following.waited = True
            resume()
