"""Every finding. The Overview, the report, `explain` and the filter `finding:` read this."""

from collections.abc import Callable
from dataclasses import replace

from llmmob_tui.analysis.findings import (
    baseline_wins,
    fixed_answer,
    habit,
    placeholder_place,
    stale_history,
    truth_always_offered,
    twin_users,
    unknown_places,
    weak_slice,
)
from llmmob_tui.analysis.findings.finding import Finding
from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.support import progress

FINDINGS: dict[str, Callable[[Study], Finding | None]] = {
    "baseline-wins": baseline_wins.find,
    "fixed-answer": fixed_answer.find,
    "habit": habit.find,
    "stale-history": stale_history.find,
    "unknown-places": unknown_places.find,
    "placeholder-place": placeholder_place.find,
    "twin-users": twin_users.find,
    "truth-always-offered": truth_always_offered.find,
    "weak-slice": weak_slice.find,
}


@per_study
def finding_of(study: Study, name: str) -> Finding | None:
    found = FINDINGS[name](study)
    return found and replace(found, name=name, filter=found.filter or f"finding:{name}")


def findings_of(study: Study) -> list[Finding]:
    """Those that the run raises, the largest effect first. Slow at first, and then kept."""
    found = []
    for done, name in enumerate(FINDINGS):
        progress.report("Looking for findings", done / len(FINDINGS))
        found.append(finding_of(study, name))
    return sorted(filter(None, found), key=lambda finding: -finding.effect)


def findings_about(study: Study, row: int) -> list[Finding]:
    return [finding for finding in findings_of(study) if finding.samples[row]]
