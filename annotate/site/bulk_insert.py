"""Storing very many rows while others wait for the lock."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

Row = tuple[Any, ...]


def insert_rows(model: type[Model], names: Sequence[str], rows: Iterable[Row], **shared: object) -> None:
    """`bulk_create` without an instance for each row, which would hold the lock several times as long.

    `rows` hold database values for the fields in `names`. Every other field is the same in all rows.
    """
    fields = {field.name: field for field in model._meta.concrete_fields if not field.primary_key}
    given = [fields.pop(name) for name in names]
    template = model(**shared)
    rest = tuple(
        field.get_db_prep_save(field.pre_save(template, True), connection) for field in fields.values()
    )
    columns = [connection.ops.quote_name(str(field.column)) for field in (*given, *fields.values())]
    places = ", ".join(["%s"] * len(columns))
    statement = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({places})"
    with connection.cursor() as cursor:
        cursor.executemany(statement, [row + rest for row in rows])
