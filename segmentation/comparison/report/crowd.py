"""The tables of a crowd analysis."""

from segmentation.comparison.crowd.volunteers import FLAGS
from segmentation.comparison.measures import Json
from segmentation.comparison.notes import plural
from segmentation.comparison.report.table import Cell, Column, Table, figure_cell, finish
from segmentation.records import CROWD

AGREEMENT = {
    "alpha": "Krippendorff's alpha",
    "pairwise_similarity": "Boundary similarity of two volunteers",
    "similarity_to_others": "Boundary similarity to the crowd without them",
}
CURVES = {
    "reference": "Against the reference",
    "second_crowd": "Against a second crowd",
    "whole_crowd": "Against the whole crowd",
}
GROUP = {
    "volunteers": "Volunteers",
    "mean": "Mean",
    "best": "Best",
    "worst": "Worst",
    "group": "Group",
    "beat_group": "Beat the group",
}
VOLUNTEERS = {
    "responses": "Passages",
    "boundary_similarity": "Boundary similarity ↑",
    "kappa": "Kappa ↑",
    "window_diff": "WindowDiff ↓",
    "fewest_viewers": "Fewest others",
    "marked_share": "Share of gaps marked",
    "seconds_an_utterance": "Seconds an utterance",
}


def crowd_tables(result: Json) -> dict[str, Table]:
    """By name. A table that would be empty is missing."""
    tables = {"agreement": _agreement, "group": _group, "baselines": _baselines, "curve": _curve}
    made = {name: make(result) for name, make in tables.items()}
    return finish(made, result, ("reference", "aggregator", "resampled_with"))


def _agreement(result: Json) -> Table:
    return Table(
        "Agreement among volunteers",
        "1 is perfect. Alpha is 0 at chance and gives a near miss nothing; similarity gives it half.",
        [
            Column("measure", "Measure", numeric=False),
            Column("value", "Value"),
            Column("dialogues", "Dialogues"),
        ],
        [
            [Cell(title), figure_cell(figure), Cell(figure["dialogues"])]
            for key, title in AGREEMENT.items()
            if (figure := result["agreement"][key])["dialogues"]
        ],
    )


def _group(result: Json) -> Table:
    among_themselves = result["reference"] == CROWD
    keys = list(GROUP)[: 4 if among_themselves else None]
    rows = [[Cell(row["id"]), *(Cell(row[key]) for key in keys)] for row in result["dialogues"]]
    if rows:
        means = (figure_cell(result["overall"][key], 1 if key == "beat_group" else 3) for key in keys[1:])
        rows.append([Cell("Mean over dialogues"), Cell(""), *means])
    against = "the crowd without them" if among_themselves else result["reference"]
    return Table(
        f"Volunteers' WindowDiff against {against}",
        "Lower is better. A volunteer is scored on the passages that they did"
        + ("." if among_themselves else ", and the group on the same passages with the same k."),
        [Column("dialogue", "Dialogue", numeric=False), *(Column(key, GROUP[key]) for key in keys)],
        rows,
    )


def _baselines(result: Json) -> Table:
    return Table(
        f"The crowd and the baselines against {result['reference']}",
        "All on the same dialogues.",
        [Column("name", "Segmentation", numeric=False), Column("window_diff", "WindowDiff ↓")],
        [[Cell(each["name"]), figure_cell(each)] for each in by_window_diff(result)],
    )


def by_window_diff(result: Json) -> list[Json]:
    return sorted(result["baselines"], key=lambda each: each["value"])


def curve_keys(result: Json) -> list[str]:
    return [key for key in CURVES if any(point[key]["dialogues"] for point in result["curve"]["points"])]


def _curve(result: Json) -> Table:
    keys = curve_keys(result)
    return Table(
        "WindowDiff by size of crowd",
        f"On {plural(result['curve']['dialogues'], 'dialogue')}. The second crowd is as large and shares no "
        "judgement with the first. The distance to the whole crowd ends at 0 by construction.",
        [Column("size", "Responses"), *(Column(key, CURVES[key]) for key in keys)],
        [
            [Cell(point["size"]), *(figure_cell(point[key]) for key in keys)]
            for point in result["curve"]["points"]
        ],
    )


def volunteers_table(result: Json) -> Table:
    return Table(
        "Each volunteer against the crowd without them",
        "A flag is a reason to look. Nobody is excluded by it.",
        [
            Column("volunteer", "Volunteer", numeric=False),
            *(Column(key, title) for key, title in VOLUNTEERS.items()),
            Column("flags", "Flags", numeric=False, aside="{}"),
            Column("excluded", "Excluded", numeric=False, aside="{}"),
            Column("set_aside", "Set aside", aside="set aside {}"),
        ],
        [
            [
                Cell(each["name"]),
                *(Cell(each[key]) for key in VOLUNTEERS),
                Cell("; ".join(FLAGS[flag] for flag in each["flags"])),
                Cell("excluded" if each["excluded"] else ""),
                Cell(each["set_aside"] or ""),
            ]
            for each in result["volunteers"]
        ],
        {"aggregator": result["resampled_with"], "crowd_responses": result["responses"]},
    )
