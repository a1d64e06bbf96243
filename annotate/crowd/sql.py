"""Plain SQL for the statements of every passage, where a queryset costs more to compile than to run."""

from datetime import UTC, date, datetime
from typing import Any

from django.db import connection


def rows(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(parameters))
        return list(cursor.fetchall())


def change(sql: str, *parameters: Any) -> int:
    """Run a statement that writes, and return how many rows it wrote."""
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(parameters))
        return int(cursor.rowcount)


def locking(clause: str) -> str:
    """A clause that locks rows on PostgreSQL. On SQLite a transaction has the whole database to itself."""
    return clause if connection.vendor == "postgresql" else ""


def aware(moment: datetime) -> datetime:
    """A time from `rows`, which SQLite gives without its zone."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _adapted(parameters: tuple[Any, ...]) -> list[Any]:
    return [_adapt_date(value) if isinstance(value, date) else value for value in parameters]


def _adapt_date(value: date) -> object:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return connection.ops.adapt_datefield_value(value)
