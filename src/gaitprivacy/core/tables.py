"""The result tables: their columns, and how rows travel from the stages to CSV files."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

ALL = "all"  # in place of a scene or a view
STRONGEST, POOLED = "strongest", "pooled"  # in place of a kind of attack
UTILITIES = (  # the measures that anonymizers are compared by
    *("person_found", "everyone_found", "invented", "position_error", "floor_error"),
    *("heading_error", "silhouette_iou", "label_accuracy"),
)

_MODEL = "recognizer seed train_domain paired_with"
_ATTACK = "split test anonymizer recognizer attack centred"
COLUMNS = {
    name: columns.split()
    for name, columns in {
        "verdicts": "anonymizer split test verdict attack rank1 low high chance control p"
        " signal_left signal_left_low signal_left_high signal_left_by_shuffles"
        " people blocks shortcut reason remedy severity pooled_attack pooled_rank1 pooled_low"
        " pooled_high pooled_chance pooled_control pooled_signal_left seeds background_rank1",
        "attributes": "attribute anonymizer sees attack pooled measure value low high chance"
        " inferred people lost_clips",
        "doubts": "anonymizer split test reason remedy",
        "attacks": f"{_ATTACK} train_domain gallery_domain probe_domain rank1 low high chance"
        " lowest_seed highest_seed person_map eer tar_at_1_percent_far"
        " people blocks probes lost_probes pooled_rank1",
        "pooling": f"{_ATTACK} walks rank1 low high chance people",
        "ranks": f"{_ATTACK} rank accuracy chance",
        "people": f"{_ATTACK} subject scene rank1 chance probes named",
        "accuracy": "split test recognizer seed iteration train_domain gallery_domain"
        " probe_domain scene rank1 chance probes lost_probes people permuted map minp"
        " attack paired_with note",
        "views": f"split test {_MODEL} gallery_domain probe_domain attack"
        " probe_view gallery_view rank1 chance probes",
        "displacement": "anonymizer keypoint mean median mad frames"
        " mean_relative median_relative mad_relative swap_rate",
        "coverage": "anonymizer subject scene sequence frames exposed_frames paired_frames"
        " longest_exposure dropped_unaligned dropped_no_original_pose dropped_no_anonymized_pose"
        " dropped_outside_common_run original_pose_frames original_used_frames anonymized_frames"
        " anonymized_pose_frames anonymized_used_frames anonymized_garbled_frames"
        " original_silhouettes anonymized_silhouettes bridged_frames motion_frames erased_frames"
        " note unjudged_frames dismissed_frames blind_frames",
        "utility": "anonymizer measure original anonymized split",
        "differences": "anonymizer row column source added removed",
        "impersonation": "anonymizer recognizer black_box rank1_before rank1_after success probes"
        " success_before chance split test",
        "rank_shifts": "anonymizer recognizer split test whose side rank share",
        "embedding_map": "anonymizer recognizer split fold test seed person role x y",
        "doses": "anonymizer sweep setting value split test verdict rank1 low high chance"
        " signal_left signal_left_by_shuffles displacement person_found position_error"
        " silhouette_iou label_accuracy",
        "comparison": "anonymizer split test verdict severity naive informed retrained linking"
        " rank1 low high pooled_rank1 chance reference difference difference_low difference_high"
        f" exposed_frames unjudged_frames {' '.join(UTILITIES)}",
        "contrasts": "anonymizer other split test attack difference low high people probes",
        "thresholds": "sweep setting split test outcome value displacement low high",
        "loss": f"split fold {_MODEL} iteration term loss",
        "models": f"split fold {_MODEL} people clips lost_clips fps device folder note",
        "splits": "split fold test role subject scene sequence",
    }.items()
}
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def write_rows(path: Path, tables: dict[str, list[Row]]) -> None:
    """One job's rows, by table. None stands for "not measured"; NaN is refused."""
    path.write_text(json.dumps(tables, allow_nan=False))


def read_rows(path: str) -> dict[str, list[Row]]:
    return json.loads(Path(path).read_bytes())


def write_table(path: Path, columns: list[str], rows: Iterable[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
