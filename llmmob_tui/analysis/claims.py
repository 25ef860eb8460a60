"""Statements in a reason that its prompt does not support.

Only plain wordings are recognised: a flag has to be right, and a missed one costs little.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llmmob_tui.analysis.context import Prompt
from llmmob_tui.analysis.mentions import Mention, find_mentions

CLAIMS = {
    "recent": "called recent, but not in the context",
    "frequent": "called frequent, but seen at most once",
    "cited": "cited, but not in the prompt",
}

_REACH = 160
_NOUNS = r"(?:(?:the|both|a|places?|locations?|with|of|ids?|place_ids?|such as|like)\W+)*"
_WENT = r"(?:visit(?:s|ed|ing)?|stay(?:s|ed)? (?:at|in)|been (?:to|at))"
_CONTEXT = r"(?:recent |current )?<?context(?:ual)?>?(?: stays?| data)?"
_OFTEN = r"(?:frequently|regularly|often|repeatedly|(?:multiple|several|many) times)"
_PASSIVE = r"(?:,? which| that)? (?:has|have|was|were|is|are)(?: also| all| both)?(?: been)?"
_THEY_HAVE = r",? which (?:the user has|they have)(?: also)?"
_WORDINGS = {
    "recent": (
        rf"\brecently {_WENT}|\brecent (?:stays?|visits?) (?:at|to|in)|"
        rf"(?:(?<!and )\bthe|(?<!on the user)'s) {_CONTEXT}(?: also)? includes?"
        rf"(?: (?:a visit|visits|a stay|stays) (?:to|at))?|"
        rf"\bin the {_CONTEXT}, (?:the user has|they have)(?: also)? {_WENT}",
        rf"(?:{_PASSIVE}|{_THEY_HAVE}) "
        rf"(?:recently visited|visited recently|visited in the {_CONTEXT})",
        rf" (?:recently|in the {_CONTEXT})\b",
    ),
    "frequent": (
        rf"\b{_OFTEN} {_WENT}(?: (?:place|location)s?(?: ids?)? (?:is|are|include))?|"
        r"\b(?:frequent|repeated|regular|multiple) (?:visits|stays) (?:to|at)",
        rf"(?:{_PASSIVE}|{_THEY_HAVE}) (?:{_OFTEN} visited|visited {_OFTEN})",
        rf" {_OFTEN}\b",
    ),
}
# For each claim: what stands before the places, what stands after, and what may follow "visited".
_PATTERNS = {
    claim: (
        re.compile(rf"(?:{before})\W+{_NOUNS}$", re.IGNORECASE),
        re.compile(after, re.IGNORECASE),
        re.compile(adverb, re.IGNORECASE),
    )
    for claim, (before, after, adverb) in _WORDINGS.items()
}
# A text that makes the claim matches its screen, which RE2 can test: it has no look-behind.
SCREENS = {
    claim: re.sub(r"\(\?<![^)]*\)", "", rf"{before}|{after}|\b{_WENT}(?s:.*){adverb}")
    for claim, (before, after, adverb) in _WORDINGS.items()
}
# Without one of these words nearby, the slower patterns need not run.
_KEYWORDS = {
    "recent": ("recent", "context"),
    "frequent": ("frequent", "regular", "often", "repeated", "multiple", "times"),
}
_VISITED = re.compile(rf"\b{_WENT}\W+{_NOUNS}$", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(?:not|no|never|less|least|rarely|without|lack|absence|if|unless)\b|n't", re.IGNORECASE
)
_NEW_PLACE = re.compile(
    r"\b(?:not|never)\b[^.]{0,30}\b(?:visited|been|appear|seen|in)|n't (?:been|visited)|"
    r"\b(?:new|unvisited|explor\w+)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r".*(?:[.;\n]\s|\b(?:but|while|although|however)\b)", re.DOTALL)
_SENTENCE_END = re.compile(r"\.\s|\n|$")


class Claim(NamedTuple):
    kind: str
    place: str
    start: int
    end: int


def _lists(mentions: Sequence[Mention]) -> Iterator[Sequence[Mention]]:
    starts = [index for index, mention in enumerate(mentions) if not mention.joined or not index]
    return (mentions[a:b] for a, b in zip(starts, [*starts[1:], None], strict=False))


def _what_is_claimed(reason: str, places: Sequence[Mention], doubtful: set[str]) -> set[str]:
    """Which of the `doubtful` claims the reason makes about a list of places."""
    start, end = places[0].start, places[-1].end
    before = reason[max(start - _REACH, 0) : start]
    if earlier_clauses := _CLAUSE_END.match(before):
        before = before[earlier_clauses.end() :]
    around = (before + reason[end : end + _REACH]).lower()
    doubtful = {claim for claim in doubtful if any(word in around for word in _KEYWORDS[claim])}
    if not doubtful or _DENIAL.search(before):
        return set()
    visited = _VISITED.search(before) is not None
    return {
        claim
        for claim, (leading, trailing, adverb) in _PATTERNS.items()
        if claim in doubtful
        and (
            leading.search(before)
            or trailing.match(reason, end)
            or (visited and adverb.match(reason, end))
        )
    }


def _calls_it_new(reason: str, place: Mention) -> bool:
    reach = max(place.start - 2 * _REACH, 0)
    start = max(
        reason.rfind(". ", reach, place.start), reason.rfind("\n", reach, place.start), reach
    )
    end = _SENTENCE_END.search(reason, place.end, place.end + 2 * _REACH)
    return _NEW_PLACE.search(reason, start, end.start() if end else len(reason)) is not None


def claims_in(
    reason: str,
    history: Sequence[str],
    context: Sequence[str],
    offered: Sequence[str],
    sites: Sequence[str],
) -> list[Claim]:
    """The places are case-folded. `sites` are recognised by name wherever they are."""
    stays = [*history, *context]
    visited = set(stays)
    # Of a trip without returns, "frequently visited" says that a site is popular.
    has_habits = bool(history) or len(visited) < len(stays)
    known = visited.union(offered, sites)
    found = []
    for places in _lists(find_mentions(reason, known)):
        failing = {
            "recent": [mention for mention in places if mention.place not in context],
            "frequent": [item for item in places if has_habits and stays.count(item.place) <= 1],
        }
        doubtful = {kind for kind, mentions in failing.items() if mentions}
        claimed = _what_is_claimed(reason, places, doubtful) if doubtful else ()
        unsupported = [(kind, mention) for kind in sorted(claimed) for mention in failing[kind]]
        unsupported += [
            ("cited", mention)
            for mention in failing["recent"]
            if mention.labelled
            and mention.place not in known
            and not _calls_it_new(reason, mention)
        ]
        found += [Claim(kind, item.place, item.start, item.end) for kind, item in unsupported]
    return found


def unsupported_claims(reason: str, prompt: Prompt) -> list[Claim]:
    history, context = (
        [s.place.casefold() for s in own] for own in (prompt.history, prompt.context)
    )
    offered = [place.casefold() for place in prompt.offered]
    return claims_in(reason, history, context, offered, prompt.sites)
