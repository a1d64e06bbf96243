"""Rate limits that live in one process's memory, so that they need no Redis and store no address."""

import hashlib
import ipaddress
import math
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from functools import lru_cache
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest

T = TypeVar("T")

MAX_KEYS = 50_000
_SALT = secrets.token_bytes(16)
_PROXY_HEADERS = (
    "HTTP_FORWARDED",
    "HTTP_VIA",
    "HTTP_X_FORWARDED_FOR",
    "HTTP_X_FORWARDED_HOST",
    "HTTP_X_FORWARDED_PROTO",
    "HTTP_X_REAL_IP",
)


def client(request: HttpRequest) -> bytes:
    """A salted hash of the client's address. The salt is never stored, so the hash identifies nobody."""
    address = request.META.get("REMOTE_ADDR", "")
    if ":" in address:
        try:
            parsed = ipaddress.IPv6Address(address)
        except ValueError:
            pass
        else:
            # One IPv6 machine may use any address of its /64.
            address = str(parsed.ipv4_mapped or parsed.packed[:8].hex())
    return hashlib.blake2s(address.encode(), key=_SALT, digest_size=12).digest()


def is_local(request: HttpRequest) -> bool:
    """Whether the client is a program on this machine, and not someone behind a proxy that runs here.

    Both connect from a loopback address. A proxy shows itself by its headers, or by HTTPS, which this server
    does not speak.
    """
    if request.is_secure() or any(name in request.META for name in _PROXY_HEADERS):
        return False
    return _is_loopback(request.META.get("REMOTE_ADDR", ""))


@lru_cache(maxsize=16)
def _is_loopback(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Allowance:
    """A quota for each key: `first` uses times TURNMARK_RATE_SCALE, plus those earned. It never refills."""

    def __init__(self, first: int) -> None:
        self.first = first
        self._spent: OrderedDict[Hashable, int] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, key: Hashable) -> bool:
        """Count a use if one is left, and say whether it was."""
        with self._lock:
            spent = self._spent.get(key, 0)
            allowed = spent < self.first * settings.TURNMARK_RATE_SCALE
            _record(self._spent, key, spent + 1 if allowed else spent)
            return bool(allowed)

    def earn(self, key: Hashable) -> None:
        with self._lock:
            _record(self._spent, key, self._spent.get(key, 0) - 1)


class Limit:
    """A token bucket for each key: `burst` uses at once, then `hourly` an hour, times TURNMARK_RATE_SCALE."""

    def __init__(self, burst: float, hourly: float) -> None:
        self.burst = burst
        self.hourly = hourly
        self._used: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def wait(self, key: Hashable) -> int:
        """Seconds until `key` may have one more use; 0 if it may now."""
        with self._lock:
            return self._wait(self._level(key))

    def spend(self, key: Hashable) -> None:
        """Count a use that cannot be refused."""
        with self._lock:
            self._record(key, min(self._level(key) + 1, self._capacity))

    def refund(self, key: Hashable) -> None:
        with self._lock:
            self._record(key, max(0.0, self._level(key) - 1))

    def take(self, key: Hashable) -> int:
        """Count a use and return 0, or else count nothing and return the seconds to wait."""
        with self._lock:
            level = self._level(key)
            if not (seconds := self._wait(level)):
                self._record(key, level + 1)
            return seconds

    @property
    def _capacity(self) -> float:
        return max(1.0, self.burst * settings.TURNMARK_RATE_SCALE)

    @property
    def _per_second(self) -> float:
        return self.hourly * settings.TURNMARK_RATE_SCALE / 3600

    def _level(self, key: Hashable) -> float:
        level, then = self._used.get(key, (0.0, 0.0))
        return max(0.0, level - (time.monotonic() - then) * self._per_second)

    def _wait(self, level: float) -> int:
        return max(0, math.ceil((level + 1 - self._capacity) / self._per_second))

    def _record(self, key: Hashable, level: float) -> None:
        _record(self._used, key, (level, time.monotonic()))


def _record(table: OrderedDict[Hashable, T], key: Hashable, value: T) -> None:
    """Store the value, and forget the key that has been idle longest if the table is full."""
    table[key] = value
    table.move_to_end(key)
    if len(table) > MAX_KEYS:
        table.popitem(last=False)
