"""A cache with a limit on its total size.

Django's caches limit the number of entries, but one passage can be a thousand times the size of another.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class SizedCache(Generic[T]):
    """Drops the least recently used values once their sizes add up to more than `capacity`."""

    def __init__(self, capacity: int, size_of: Callable[[T], int]) -> None:
        self.capacity = capacity
        self.size = 0
        self._size_of = size_of
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        value = compute()
        with self._lock:
            if key not in self._values:
                self._values[key] = value
                self.size += self._size_of(value)
            while self.size > self.capacity:
                self.size -= self._size_of(self._values.popitem(last=False)[1])
        return value
