"""The report on an import, as the command, the page and the API give it."""

from collections import Counter
from dataclasses import dataclass

from annotate.transfer.importing.codebook import CodebookChange
from annotate.transfer.importing.plan import ImportPlan, some_of
from segmentation.formats.read.collector import Collector, FileReport
from segmentation.formats.read.source import printable


@dataclass
class Report:
    """It holds only plain data, so `dataclasses.asdict` turns it into the API's JSON."""

    files: list[FileReport]
    skipped: list[str]
    """Files in a folder that are not of a kind that is read."""
    dialogues: int
    utterances: int
    responses: int
    volunteers: int
    segmentations: dict[str, int]
    label_sets: dict[str, int]
    """For each label set, the number of dialogues that gained it. `segmentations` is counted likewise."""
    extended: int
    unchanged: int
    notes: list[str]
    codebook: CodebookChange | None
    """How an imported codebook changes the one that the study had."""

    @property
    def added(self) -> list[str]:
        parts = []
        if self.dialogues:
            parts.append(f"{_count(self.dialogues, 'dialogue')} with {_count(self.utterances, 'utterance')}")
        for what, names in (("segmentation", self.segmentations), ("label set", self.label_sets)):
            parts += [
                f"the {what} {name!r} on {_count(number, 'dialogue')}" for name, number in names.items()
            ]
        if self.responses:
            parts.append(f"{_count(self.responses, 'response')} ({_count(self.volunteers, 'new volunteer')})")
        return parts

    @property
    def summary(self) -> str:
        sentences = [f"Added {', '.join(self.added)}."] if self.added else []
        if self.extended:
            sentences.append(f"Extended {_count(self.extended, 'dialogue')} that the study had.")
        if self.unchanged:
            sentences.append(f"Nothing was new in {_count(self.unchanged, 'dialogue')}.")
        return " ".join(sentences + self.notes + self._codebook_sentences()) or "Nothing was new."

    def _codebook_sentences(self) -> list[str]:
        if not (change := self.codebook):
            return []
        absent = [
            f"{each.label!r} (used {_count(each.utterances + each.votes, 'time')})" for each in change.absent
        ]
        parts = {
            "Added to the codebook": [repr(label) for label in change.added],
            "Redefined": [repr(each.label) for each in change.redefined],
            "Removed from the codebook" if change.removes else "Kept, although the file lacks them": absent,
        }
        return [f"{what}: {some_of(labels)}." for what, labels in parts.items() if labels]

    def lines(self) -> list[str]:
        lines = []
        for file in self.files:
            size = f", {_count(file.dialogues, 'dialogue')}, {_count(file.utterances, 'utterance')}"
            lines.append(f"{file.name}: {file.format}{size if file.dialogues else ''}")
            if file.columns:
                read = [f"{role} from {header!r}" for role, header in file.columns.items()]
                read += [f"labels from {header!r}" for header in file.labels]
                lines.append(f"  Read {', '.join(read)}.")
            if file.left_out:
                lines.append(f"  Left out {', '.join(map(repr, file.left_out))}.")
            lines += [f"  {note}" for note in file.notes]
        lines += [f"{name}: skipped, as it is not a transcript or a table" for name in self.skipped]
        return [printable(line) for line in (*lines, self.summary)]


def make_report(plan: ImportPlan, collector: Collector) -> Report:
    return Report(
        collector.files,
        collector.skipped,
        dialogues=len(plan.new),
        utterances=sum(map(len, plan.new)),
        responses=sum(len(dialogue.responses) for dialogue in plan.dialogues),
        volunteers=len(plan.volunteers),
        segmentations=dict(Counter(name for dialogue in plan.dialogues for name in dialogue.segmentations)),
        label_sets=dict(Counter(name for dialogue in plan.dialogues for name in dialogue.labels)),
        extended=len(plan.extended),
        unchanged=plan.unchanged,
        notes=plan.notes,
        codebook=plan.codebook,
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
