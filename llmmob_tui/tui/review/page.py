"""The text of review mode."""

from collections.abc import Mapping
from math import ceil

from rich.text import Text

from llmmob_tui.analysis.findings.registry import findings_about
from llmmob_tui.analysis.study import Study
from llmmob_tui.output.safe import safe_line
from llmmob_tui.review.agreement import disputed
from llmmob_tui.review.marks import NONE_FITS, codebook_of
from llmmob_tui.support.wording import counted, listed
from llmmob_tui.tui.detail import Detail
from llmmob_tui.tui.help import section
from llmmob_tui.tui.widgets.canvas import styled
from llmmob_tui.tui.widgets.reader import Hanging
from llmmob_tui.workspace.review_round import Round

TAG_KEYS = "123456789"
NONE_KEY = "0"
_NARROWEST_COLUMN = 19
_ABOUT = (
    "Each sample fills the screen, and one key tags it. A draw is the same on every machine, so a "
    "co-author who types the same gets the same samples."
)
_NO_CODEBOOK = (
    "Tags go on the number keys as you first type them. To fix them beforehand, put [codebook] in "
    'llmmob.toml, and below it lines such as: habit = "Names the usual place"'
)


def heading(study: Study, about: str) -> Text:
    return Text.assemble(
        (f" {safe_line(study.name)}", "heading"),
        (safe_line(f" · {about} · by {study.review.reviewer}"), "muted"),
    )


def title(round_: Round) -> tuple[Text, Text]:
    scope = round_.scope
    which = f"{scope.noun}, {scope.where}".rstrip(", ") + ", not random" * (not round_.is_draw)
    place = "Done" if round_.row is None else f"{round_.index + 1:,} of {len(round_):,}"
    return heading(round_.study, which), styled(f" {place} ", "heading")


def sample(round_: Round, with_findings: bool) -> tuple[list[Text], list[Text]]:
    """The answer with the findings about it, and its prompt."""
    if round_.row is None:
        return _ending(round_), []
    detail = Detail(round_.study, round_.row)
    lines = detail.answer()
    findings = findings_about(round_.study, round_.row) if with_findings else []
    if findings:
        # Their names stand above the reason, where a small screen shows them too.
        names = ", ".join(finding.name for finding in findings)
        lines.insert(lines.index(Text()), styled("Findings ", "heading") + Text(names))
    for finding in findings:
        message = styled(safe_line(finding.message), "muted")
        lines += [Text(), styled(f"{finding.name} ", "heading") + message]
    return lines, detail.evidence()


def opening(study: Study) -> list[Text]:
    tags = codebook_of(study.options)
    return [
        Text(),
        Text(_ABOUT),
        Text(),
        Text(safe_line(f"The codebook has {listed(tags, 9)}." if tags else _NO_CODEBOOK)),
    ]


def _ending(round_: Round) -> list[Text]:
    disputes = len(disputed(round_.study.review.by_reviewer))
    steps = {
        "s": "the summary, which e exports as LaTeX, Markdown, CSV or JSON",
        "D": counted(disputes, "disagreement") + " with other reviewers" if disputes else "",
        "/": "a larger draw, which starts with the samples of this one",
        "←": "look at them again",
    }
    return [
        Text(),
        styled(f"All {len(round_):,} are reviewed.", "heading"),
        Text(),
        *(Text.assemble((f"  {key}  ", "heading"), text) for key, text in steps.items() if text),
    ]


def _entries(round_: Round) -> list[tuple[str, str, str]]:
    """Key, tag and meaning. Tags beyond the number keys are typed."""
    entries = [(key, *entry) for key, entry in zip(TAG_KEYS, round_.tags.items(), strict=False)]
    beyond = len(round_.tags) - len(entries)
    typed = f"{beyond} more" if beyond else "type a tag, which then gets a key"
    return [*entries, (NONE_KEY, NONE_FITS, ""), *[("a", typed, "")] * (beyond > 0 or not entries)]


def codebook(round_: Round, width: int, most_lines: int) -> list[Text]:
    """In as few columns as fit the lines, since meanings need the width."""
    entries, given = _entries(round_), round_.mark.labels if round_.mark else ()
    columns = min(ceil(len(entries) / most_lines), max(width // _NARROWEST_COLUMN, 1))
    if not any(round_.tags.values()):
        columns = max(columns, width // (max(len(tag) for _, tag, _ in entries) + 6))
    lines = [Text() for _ in range(ceil(len(entries) / columns))]
    for number, (key, tag, meaning) in enumerate(entries):
        cell = Text.assemble(
            (f" {key}", "heading"),
            (f"✓{safe_line(tag)}", "truth") if tag in given else f" {safe_line(tag)}",
            (f" {safe_line(meaning)}".rstrip(), "muted"),
        )
        cell.truncate(max(width // columns, 1), overflow="ellipsis", pad=True)
        lines[number % len(lines)].append(cell)
    return lines


def help_page(keys: Mapping[str, str], round_: Round | None) -> list[Text]:
    """With the codebook's meanings in full."""
    tags = list(round_.tags.items()) if round_ else []
    meanings = [(TAG_KEYS[n : n + 1], f"{tag}  {meaning}") for n, (tag, meaning) in enumerate(tags)]
    lines = [*section("Review mode", keys, 10), styled("Codebook", "heading")]
    for key, text in meanings or [("", _NO_CODEBOOK)]:
        lines.append(Hanging.of(styled(f" {key:<10}", "place"), Text(safe_line(text))))
    return lines
