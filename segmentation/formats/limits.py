"""What one import and one study may hold, all far above real use. See docs/reference/files.md."""

MEGABYTE = 1024 * 1024

FILE_BYTES = 500 * MEGABYTE
TABLE_BYTES = 100 * MEGABYTE
"""For any file but JSON: it takes far more memory for its size."""
IMPORT_BYTES = 1000 * MEGABYTE
FILES = 5000
UNPACKED_BYTES = 200 * MEGABYTE
SHEET_CELLS = 10_000_000
TABLE_CELLS = 20_000_000
TABLE_LINES = 10_000_000
TRANSCRIPT_LINES = 500_000
JSON_VALUE_CHARACTERS = 50_000_000
"""One dialogue of a study file, or the whole of a file that is one object: it is decoded at once."""

UTTERANCE_CHARACTERS = 20_000
DIALOGUE_UTTERANCES = 20_000
STUDY_DIALOGUES = 50_000
STUDY_UTTERANCES = 3_000_000
"""These two hold for one import as well, so a study cannot outgrow them and then fail to import."""
IMPORT_RECORDS = 300_000
"""Responses, and segmentations and label sets counted once a dialogue. Submits wait while they are stored."""
IMPORT_MARKS = 100_000_000
"""Utterances under all responses and segmentations: a few bytes of lengths can stand for very many."""

ID_CHARACTERS = 300
VOLUNTEER_CHARACTERS = 200
SPEAKER_CHARACTERS = 2000
NAME_CHARACTERS = 100
LABEL_CHARACTERS = 1000
DEFINITION_CHARACTERS = 5000
CODEBOOK_LABELS = 500
SET_LABELS = 1000
"""Distinct labels in one label set. Comparing two sets takes memory for every pair of labels."""
