"""Adding files to a study, all or nothing."""

from annotate.transfer.importing.imports import import_files, preview_files, store_corpus

__all__ = ["import_files", "preview_files", "store_corpus"]
