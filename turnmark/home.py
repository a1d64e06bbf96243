"""The data folder."""

import os
from pathlib import Path


def data_folder() -> Path:
    if chosen := os.environ.get("TURNMARK_HOME"):
        folder = Path(chosen).expanduser().resolve()
    else:
        from platformdirs import user_data_path

        folder = user_data_path("turnmark", appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
