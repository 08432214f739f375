"""Says what the release now holds: on the review page, in the table, and in the manifest.

None of it goes into the release. Findings tell where someone shows, the settings hold the seed,
and a recording's checksum proves that a file is the original.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gaitprivacy.anonymizers.retarget.survey import MAX_MISFIT
from gaitprivacy.data.formats.exposure import flagged_frames
from gaitprivacy.stages.archive.checking import FINDINGS, read_findings
from gaitprivacy.stages.archive.estimate import Estimate
from gaitprivacy.stages.archive.places import read_cameras
from gaitprivacy.stages.archive.planning import Plan
from gaitprivacy.stages.archive.store import Order, Record, key_of, read_records, record_file
from gaitprivacy.stages.verify.delivery import items_in
from gaitprivacy.stages.verify.evidence import Checked, Evidence, Verification, private
from gaitprivacy.stages.verify.spans import Span
from gaitprivacy.stages.verify.videos import flagged

MANIFEST, FORMAT_VERSION = "manifest.json", 1
STRAY = "This run does not vouch for it: it is outdated, changed, or was never made here."
UNCHECKED = "It was made without the check, and could not be checked since."


@dataclass
class Archived:
    """Recordings go by their paths from the folder."""

    made: list[str]  # in this run; after a dry run, those that would be
    skipped: list[str]  # they were done already
    failed: dict[str, str]  # why each has no video
    left_out: list[str]  # files that are no recordings
    notes: list[str] = field(default_factory=list)
    cameras: dict[str, list[str]] = field(default_factory=dict)  # those who share a floor
    manifest: Path | None = None  # None after a dry run
    verification: Verification | None = None  # None if the check was skipped
    estimate: Estimate | None = None  # after a dry run


def conclude(order: Order, plan: Plan) -> Archived:
    evidence, records = Evidence(order.evidence), read_records(order)
    dismissed, present = evidence.dismissed(), set(plan.listing.recordings)

    def is_current(record: Record) -> bool:
        """A recording may be deleted once it is anonymized, and its video stays."""
        if record.name in present:
            return (record.key, record.state) == plan.keys.get(record.name)
        return record.made_with["settings"] == order.made_with["settings"]

    intact = {name: own for name, own in sorted(records.items()) if own.is_intact(order.out)}
    current = [own for own in intact.values() if is_current(own)]
    _delete_unused(order, [own for name, own in records.items() if name not in present | {*intact}])
    files = {file for own in current for file in own.files}
    found = (own.relative_to(order.out).as_posix() for own in items_in(order.out))
    strays = [name for name in found if name not in files]
    rows = [_row(order, own, dismissed) for own in current]

    due = {item.name for item in plan.items if not item.is_made}
    done = [own.name for own in current if own.name in present and own.name not in plan.failed]
    for name in present - {*done, *plan.failed}:
        plan.failed[name] = "Its video is missing, or was changed during the run. Run it again."
    result = Archived(
        made=[name for name in done if name in due],
        skipped=[name for name in done if name not in due],
        failed=dict(sorted(plan.failed.items())),
        left_out=plan.listing.others,
        cameras=_cameras(current),
        manifest=order.evidence / MANIFEST,
    )
    result.notes = list(_notes(order, result.cameras, strays))

    def checked() -> Iterator[Checked]:
        for own, row in zip(current, rows, strict=True):
            if row["status"] == "unchecked":
                yield flagged(own.output, order.out / own.output, UNCHECKED, own.frames)
            else:
                yield read_findings(order, own)
        yield from (flagged(name, order.out / name, STRAY) for name in strays)

    # Skipping the check does not undo what an earlier one found.
    is_bad = any(row["status"] in ("exposed", "unjudged") for row in rows)
    if (order.checking and (current or strays)) or is_bad:
        region = order.method.judged_region
        doubts = {
            f"{own.output}: {why}": [Span(*span) for span in spans]
            for own in current
            for why, spans in own.doubts.items()
        }
        result.verification = evidence.write(order.out, region, checked(), dismissed, doubts)

    manifest = {
        "format_version": FORMAT_VERSION,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "folder": str(order.folder),
        "release": str(order.out),
        "complete": not result.failed,
        "passed": bool(result.verification),
        "videos": rows,
        "failed": result.failed,
        "strays": strays,
        "left_out": result.left_out,
        "cameras": result.cameras,
        "made_with": {key_of(own.made_with): own.made_with for own in current},
    }
    with private(order.evidence / MANIFEST) as path:
        text = json.dumps(manifest, indent=1, ensure_ascii=False)
        path.write_text(text, "utf-8", "backslashreplace")
    return result


def _row(order: Order, record: Record, dismissed: dict[str, str]) -> dict[str, Any]:
    row = {
        "recording": record.name,
        "recording_sha256": record.checksum,
        "video": record.output,
        "sha256": {name: seal.sha256 for name, seal in record.files.items()},
        "frames": record.frames,
        "made_with": key_of(record.made_with),
        "scenes": record.scenes,
        "covered_in_doubt": record.counts,
        "status": "unchecked",
    }
    if not record.check or not record_file(order, record.name, FINDINGS).exists():
        return row
    entries = read_findings(order, record).entries
    exposed, unjudged, excused = flagged_frames([own.finding for own in entries], dismissed)
    findings = [
        {
            "id": finding.id,
            "kind": "exposed" if finding.is_exposed else "unjudged",
            "reason": finding.reason,
            "seconds": span and [round(own, 2) for own in span],
            "dismissed": dismissed.get(finding.id),
        }
        for _, finding, span, _ in entries
    ]
    return row | {
        "status": "exposed" if exposed else "unjudged" if unjudged else "passed",
        "exposed_frames": len(exposed),
        "unjudged_frames": len(unjudged),
        "dismissed_frames": len(excused),
        "findings": findings,
    }


def _cameras(records: list[Record]) -> dict[str, list[str]]:
    cameras = defaultdict(list)
    for record in records:
        for camera in record.cameras:
            cameras[camera].append(record.name)
    return dict(cameras)


def _notes(order: Order, cameras: dict[str, list[str]], strays: list[str]) -> Iterator[str]:
    if strays and not order.checking:
        yield f"Files in the release that are outdated or not from here: {', '.join(strays[:5])}"
    known = {name: own for name, own in read_cameras(order).items() if name in cameras}
    for name, own in known.items():
        if own.is_named and len(own.scenes) > 1:
            yield (
                f"The camera {name} shows {len(own.scenes)} different scenes, which share one "
                "floor. If it was moved, give the recordings from then on another name."
            )
        if own.site.misfit > MAX_MISFIT:
            yield f"No one floor fits the people seen by {name}, so figures are of the wrong size."
    if coarse := sum(own.site.is_coarse for own in known.values()):
        yield (
            f"Cameras that saw too few people for a floor that holds nobody's stature: {coarse}. "
            "Their scale is rounded, and figures may be 16% too large or small."
        )
    if order.settings.camera and len(cameras) > 1:
        yield f"The study's one `camera` was used for what look like {len(cameras)} cameras."


def _delete_unused(order: Order, gone: list[Record]) -> None:
    """Nothing is kept of a recording once both it and its video are deleted."""
    for record in gone:
        for ending in (".json", FINDINGS):
            record_file(order, record.name, ending).unlink(missing_ok=True)
    if not any(order.work.glob("*/survey-0")):
        used = {scene for own in read_records(order).values() for scene in own.scenes}
        for scene in order.scenes.glob("*.jpg"):
            if scene.name not in used:
                scene.unlink()
