"""Backing up and restoring the whole site. A backup is a zip that holds a SQLite database of all its rows.

The signing key is one of those rows. The file is SQLite even if the site runs on PostgreSQL. So a backup can
move a site from one database to the other, and a later release can open it by running its migrations on it.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as DamagedStream

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.utils import timezone

from annotate.models import Study, User
from annotate.site.about import version
from annotate.site.bulk_insert import insert_rows
from annotate.site.erased_files import empty_log, note_erased_text
from annotate.site.signing_key import KEY_FILE, store_key, use_stored_key
from annotate.site.upgrades import copy_sqlite, migrate
from annotate.studies.snapshot import consistent
from annotate.transfer.revocations import Revocations
from segmentation.errors import Refusal

FORMAT = 2
"""The version of the backup's layout. In version 1, the signing key was a separate file in the zip."""
MANIFEST, DATABASE = "turnmark-backup.json", "turnmark.db"
WORKING_PREFIX = ".turnmark-"
ARCHIVE = "archive"
"""The alias under which Django connects to a backup's database."""
# Reading a damaged zip raises one of these, depending on where the damage is.
DAMAGE = (BadZipFile, DamagedStream, EOFError, KeyError, RuntimeError, ValueError)


def back_up(target: Path) -> None:
    # The finished backup is renamed over the target, which would destroy a device or a pipe.
    if target.exists() and not target.is_file():
        raise Refusal(f"{target} is not an ordinary file. Name the file to write, such as turnmark.zip.")
    target = Path(os.path.realpath(target))
    if not target.parent.is_dir():
        raise Refusal(f"The folder {target.parent} does not exist.")
    if target.exists() and target.stat().st_size and not _is_backup(target):
        raise Refusal(f"{target} exists and is not a Turnmark backup, so it was left alone.")
    if _is_backup(target) and not _in_use():
        # An empty site most likely means a scheduled job that lacks the real TURNMARK_HOME or DATABASE_URL.
        raise Refusal(
            f"The site in {settings.TURNMARK_HOME} is empty, so the backup {target} was left alone."
        )
    with _working_folder(target.parent) as folder:
        database, draft = Path(folder, DATABASE), Path(folder, "backup.zip")
        if connection.vendor == "sqlite":
            copy_sqlite(database)
        else:
            with _attached(database), consistent():
                _copy_rows(DEFAULT_DB_ALIAS, ARCHIVE)
        manifest = {"format": FORMAT, "turnmark": version(), "made": timezone.now().isoformat()}
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest))
            archive.write(database, DATABASE)
        with draft.open("rb") as written:
            # Flush to disk before renaming, or a power cut could lose both the old backup and the new.
            os.fsync(written.fileno())
        draft.replace(target)


def restore(source: Path, *, replace: bool) -> list[str]:
    """Replace the site's data with a backup's, and return notes for the operator.

    The caller must make sure that no other process is using the site.
    """
    if not _is_backup(source):
        raise Refusal(f"{source} is missing, cut short or not a Turnmark backup.")
    with _working_folder(settings.TURNMARK_HOME) as folder:
        if _in_use() and not replace:
            raise Refusal("This site already holds studies or accounts. Pass --replace to overwrite them.")
        try:
            with ZipFile(source) as archive:
                format = json.loads(archive.read(MANIFEST))["format"]
                if format > FORMAT:
                    raise Refusal(f"{source} was made by a newer Turnmark. Upgrade to restore it.")
                separate_key = archive.read(KEY_FILE).decode().strip() if format == 1 else ""
                archive.extract(DATABASE, folder)
        except DAMAGE:
            raise Refusal(f"{source} is damaged. Nothing was changed.") from None
        with _attached(Path(folder, DATABASE)):
            if separate_key:
                store_key(separate_key, ARCHIVE)
            with transaction.atomic():
                revocations = Revocations()
                _copy_rows(ARCHIVE, DEFAULT_DB_ALIAS)
                # This must come before `use_stored_key`: the records of withdrawals are digests made with the
                # replaced site's signing key.
                notes = revocations.repeat()
                note_erased_text()
        use_stored_key()
        if connection.vendor == "postgresql":
            # Refresh the planner's statistics, or the first queries would be planned as if the tables were
            # empty.
            with connection.cursor() as cursor:
                cursor.execute("ANALYZE")
        # The embedding cache and the waiting uploads still hold data from the site that was replaced.
        for leftovers in (settings.TURNMARK_CACHE, settings.TURNMARK_HOME / "uploads"):
            shutil.rmtree(leftovers, ignore_errors=True)
        empty_log()
    return notes


@contextmanager
def _working_folder(parent: Path) -> Iterator[str]:
    """A private temporary folder in `parent`, for a copy of the database.

    It is locked while in use. An unlocked one was left by a command that was killed, and is removed first.
    """
    for database in parent.glob(f"{WORKING_PREFIX}*/{DATABASE}"):
        with suppress(OSError), (database.parent / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(database.parent)
    with (
        TemporaryDirectory(dir=parent, prefix=WORKING_PREFIX) as folder,
        Path(folder, "lock").open("a") as lock,
    ):
        # Some network drives do not support locks. That is safe: other commands then fail to lock this folder
        # too, and leave it alone.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _is_backup(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (FileNotFoundError, IsADirectoryError, *DAMAGE):
        return False


def _in_use() -> bool:
    """Whether the site has a study, or an account that someone could sign in to."""
    accounts = User.objects.all()
    return Study.objects.exists() or any(
        user.has_usable_password() or user.tokens.exists() for user in accounts
    )


@contextmanager
def _attached(database: Path) -> Iterator[None]:
    """Connect to a SQLite file under the alias `ARCHIVE`, and migrate it to this release's schema."""
    described = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": database}}
    connections.settings[ARCHIVE] = connections.configure_settings(described)[DEFAULT_DB_ALIAS]
    try:
        migrate(ARCHIVE)
        yield
    finally:
        connections[ARCHIVE].close()
        del connections[ARCHIVE], connections.settings[ARCHIVE]


def _copy_rows(source: str, target: str) -> None:
    """Make `target` hold exactly the rows of `source`, or fail and leave it as it was."""
    into = connections[target]
    models = apps.get_models(include_auto_created=True)
    with transaction.atomic(using=target):
        # Django writes the SQL that empties the tables and resets their ids, as in `flush` and `loaddata`.
        into.ops.execute_sql_flush(into.ops.sql_flush(no_style(), [model._meta.db_table for model in models]))
        for model in models:
            fields = model._meta.concrete_fields
            rows = model._base_manager.using(source).values_list(*(field.attname for field in fields))
            prepared = (
                tuple(field.get_db_prep_save(value, into) for field, value in zip(fields, row, strict=True))
                for row in rows.iterator(500)
            )
            insert_rows(model, [field.name for field in fields], prepared, using=target)
        with into.cursor() as cursor:
            for statement in into.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
