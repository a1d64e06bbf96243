"""Writing hundreds of thousands of rows, for imports, passages and backups.

Django's `bulk_create` and `bulk_update` are not used for these, for two reasons:

- SQLite has one write lock for the whole site. Every volunteer's submit waits while an import holds it, and
  gives up after 20 seconds. At the limits of one import, `bulk_create` holds the lock about three times as
  long as this module, even with its instances built beforehand, and `bulk_update` over ten times as long.
  That is too long for those submits.
- `bulk_create` sets each `auto_now_add` field to the present time, so a backup would lose its dates.

For anything smaller, use the ORM.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

Row = tuple[Any, ...]
BATCH = 1000


def insert_rows(
    model: type[Model],
    names: Sequence[str],
    rows: Iterable[Row],
    using: str = DEFAULT_DB_ALIAS,
    **shared: Any,
) -> None:
    """Insert `rows`, which hold a value for each field in `names`, in the form that the database takes.

    So a foreign key is given as an id, and JSON as text. Every other field has one value in all rows: that
    in `shared`, or else its default. Nothing is validated, and no signal is sent.
    """
    connection = connections[using]
    quote = connection.ops.quote_name
    fields = {field.name: field for field in model._meta.concrete_fields}
    others = [field for field in fields.values() if field.name not in names and not field.primary_key]
    example = model(**shared)
    constants = tuple(field.get_db_prep_save(field.pre_save(example, True), connection) for field in others)
    columns = [quote(str(field.column)) for field in [fields[name] for name in names] + others]
    placeholders = ", ".join(["%s"] * len(columns))
    statement = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(columns)}) VALUES ({placeholders})"
    complete_rows = (row + constants for row in rows)
    with connection.cursor() as cursor:
        while batch := list(islice(complete_rows, BATCH)):
            cursor.executemany(statement, batch)


def update_rows(model: type[Model], name: str, rows: Iterable[Row]) -> None:
    """Set the field `name` in existing rows. Each of `rows` is the new value and the row's id."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {name} = %s WHERE id = %s", list(rows))
