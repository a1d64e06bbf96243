"""Adding files to a study, all or nothing. `imports` runs the steps: read, `plan`, `store` and `report`."""

from annotate.transfer.importing.imports import import_files, preview_files, store_corpus

__all__ = ["import_files", "preview_files", "store_corpus"]
