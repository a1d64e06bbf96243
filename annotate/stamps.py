"""The one stamp of a study's state. Whatever is derived from a study is current while its stamp holds."""

from annotate.models import Study


def stamp(study: Study) -> str:
    """Reloads the study's revision. Take the stamp in the same `consistent()` block as what it stamps.

    Every change but the arrival of a response raises the revision. So within one revision responses are
    only ever added, and their number tells whether any were.
    """
    study.refresh_from_db(fields=["revision"])
    return f"{study.edition}.{study.responses.count()}"
