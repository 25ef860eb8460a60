"""The column names that stand for each role. Where a file has several, the earliest here wins."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from llmmob_tui.support.patterns import lazy_pattern

RESULT_NAMES = {
    "truth": "ground_truth true truth gt y_true true_place true_location true_poi true_label "
    "ground_truths gold_response actual target targets label labels",
    "prediction": "prediction predictions predicted pred preds y_pred predicted_places "
    "predicted_place predicted_location predicted_locations predicted_poi_ids predicted_pois "
    "predicted_poi ranked_loc_ids top_k_pois recommendation recommendations predict "
    "filtered_resps",
    "user": "user_id card_id user uid person_id agent_id user_idx user_index user_name subject "
    "subject_id participant participant_id individual_id person user_ids user_no traveler_id "
    "traveller_id visitor_id tourist_id passenger_id customer_id driver_id taxi_id vehicle_id",
    "reason": "reason reasoning reasons explanation explanations rationale reasoning_path",
    "sample": "custom_id sample_id doc_id sample_idx sample_index trajectory_id traj_id trajectory "
    "question_id qid query_id example_id instance_id",
    "prompt": "prompt input",
    "reply": "raw_response raw_output raw_reply llm_response llm_output model_response "
    "model_output reply output response completion generated_text generation",
}
_PLACE = "(?:next)?(?:place|poi|loc|location|venue)"
# Simplified names that are put together from words, for a file that has none of the above.
COMPOSED_NAMES = {
    "truth": lazy_pattern(
        rf"(?:groundtruth|true|gt|gold|actual|target){_PLACE}(?:id)?|(?:groundtruth|true|gt)id"
    ),
    "prediction": lazy_pattern(
        r"(?!predictionid$|predid$)"
        rf"(?:top(?:k|\d+))?(?:pred|predicted|prediction|recommended|ranked)(?:top(?:k|\d+))?"
        rf"(?:{_PLACE})?(?:id|list)?s?|top(?:k|\d+)(?:{_PLACE}(?:id)?|id)s"
    ),
}
_TRUE = ("groundtruth", "true", "truth", "gt", "gold", "actual", "target", "label", "ytrue")
_RIVAL_NAME = lazy_pattern(rf"(?:{'|'.join(_TRUE)})(?:{_PLACE}|item)?(?:id|idx|index|name)?s?")
"""Beside another truth, these may be the one that holds places."""
_USERS = sorted({name.partition("_")[0] for name in RESULT_NAMES["user"].split()})
USER_WORD = rf"(?:{'|'.join(_USERS)}|u)(?:[ _-]?id)?"
"""A pattern for what stands before a user's id in the name of a file or folder."""
SLOT_NAME = re.compile(rf"((?:top|pred|prediction|predicted|guess)(?:top|{_PLACE})?)(\d+)")
"""One guess to a column: `pred_1`, `pred_2`."""
RANKING_NAME = re.compile(rf"top(?:k|\d+)|{COMPOSED_NAMES['prediction'].pattern}")
# A table with a row for each guess has one of these two, and may use the names below.
_OF_A_GUESS = "(?:pred|prediction|predicted|guess|candidate|model)?"
_RANK = "rank(?:ing)?(?:idx|index|no|num|number)?"
RANK_NAME = lazy_pattern(rf"{_OF_A_GUESS}(?:{_RANK}|position|pos|slot|order|k)|variable")
"""`variable` and `value` are the columns that pandas' `melt` makes."""
PLAIN_RANK_NAME = lazy_pattern(rf"(?!candidate){_OF_A_GUESS}{_RANK}")
"""The others are as often a candidate's slot in the question, or the setting of a sweep."""
ORDER_ROLES = ("rank", "score", "distance")
"""Only the user gives a column one of these roles."""
SCORE_NAME = lazy_pattern(
    rf"{_OF_A_GUESS}(?:score|(?:log)?prob(?:a|ability)?|logit|confidence|similarity)"
)
GUESS_NAMES = {
    "prediction": lazy_pattern(
        rf"(?:guess|candidate)(?:{_PLACE}|item)?(?:id)?"
        "|(?:place|poi|loc|location|venue|item)(?:id)?|value"
    ),
    "truth": lazy_pattern("(?:is)?(?:true|truth|correct|hit|relevant|target|positive)|relevance|y"),
}
FLAGS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
STAY_NAMES = {
    "user": "user_id",
    "place": "location_id",
    "day": "start_day",
    "minute": "start_min",
    "weekday": "weekday",
}
# Reading consults these columns, and they are still shown under their own names.
CONSULTED_NAMES = {
    "id": "id",
    "history": "history history_stays historical_stays context context_stays",
    "current": "current current_poi current_place current_location",
    "finish": "finish_reason stop_reason",
    **dict.fromkeys(ORDER_ROLES, ""),
}
_NUMBER_WORDS = ("id", "idx", "index", "no", "nr", "num", "number")
_SAMPLE_WORDS = ("sample", "example", "instance", "question", "query", "q", "test", "case", "row")
_NUMBER_NAMES = [*(noun + word for noun in _SAMPLE_WORDS for word in _NUMBER_WORDS), "idx", "index"]
"""Simplified names that stand in for `id`. Like it, they may only count the rows."""
RUN_NAMES = (
    "dataset model model_name model_id llm llm_name engine method experiment variant strategy "
    "condition setting prompt_type prompt_name prompt_version template temperature filter "
    "run run_id run_name seed trial repeat repetition"
)
VAGUE_TRUTH_NAMES = frozenset({"actual", "target", "targets", "label", "labels"})
# Inside a nested object, these are as often counts of tokens or the ids of other things.
TOP_LEVEL_NAMES = frozenset({"input", "output", "completion", "id", "model", "filter"})


@lru_cache(maxsize=4096)
def simplify(name: str) -> str:
    """`Ground Truth`, `ground_truth` and `groundTruth` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


@cache
def names_of(*roles: str) -> frozenset[str]:
    """The simplified names of some roles of a result file."""
    return frozenset(simplify(name) for role in roles for name in RESULT_NAMES[role].split())


class Header:
    """Finds these names among a file's columns."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = [name.strip() for name in names]
        self.simple = [simplify(name) for name in names]
        self.leaves = [simplify(name.rpartition(".")[2]) for name in names]

    def named(self, name: str) -> list[int]:
        """The columns of one name. An exact match beats one that differs in case or spacing."""
        if (simple := simplify(name)) not in self.simple:
            return []
        alike = [index for index, own in enumerate(self.simple) if own == simple]
        return [index for index in alike if self.names[index] == name] or alike

    def candidates(self, names: Sequence[str], *, nested: bool) -> list[int]:
        """A column for each name that is present or, failing all, the least deeply nested keys."""
        found = [index for name in names for index in self.named(name)[:1]]
        if found or not nested or self.leaves == self.simple:
            return list(dict.fromkeys(found))
        wanted = [simplify(name) for name in names if name not in TOP_LEVEL_NAMES]
        found = [i for name in wanted for i, leaf in enumerate(self.leaves) if leaf == name]
        depths = {index: self.names[index].count(".") for index in found}
        return [index for index, depth in depths.items() if depth == min(depths.values())]

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        """Ids come before names, which two places may share."""
        found = [index for index, own in enumerate(self.simple) if pattern.fullmatch(own)]
        return sorted(found, key=lambda index: not self.simple[index].endswith(("id", "ids")))

    def slots(self) -> list[int]:
        """Columns that are numbered from 0 or 1 without a gap. `top1` and `top5` are not."""
        series: dict[str, dict[int, int]] = {}
        for index, own in enumerate(self.simple):
            if found := SLOT_NAME.fullmatch(own):
                series.setdefault(found[1], {})[int(found[2][:9])] = index
        for columns in series.values():
            if min(columns) <= 1 <= max(columns) - min(columns) < len(columns):
                return [columns[number] for number in sorted(columns)]
        return []

    def numbering(self) -> list[int]:
        present = set(self.simple)
        return [self.simple.index(name) for name in _NUMBER_NAMES if name in present]

    def _rivals(self, truths: Sequence[int]) -> list[int]:
        """The other columns that could be the truth, at the depth of these."""
        taken, depth = {self.simple[i] for i in truths}, self.names[truths[0]].count(".")
        return [
            index
            for index, own in enumerate(self.leaves)
            if own.startswith(_TRUE)
            and self.simple[index] not in taken
            and self.names[index].count(".") == depth
            and _RIVAL_NAME.fullmatch(own)
        ]

    def of_role(self, role: str, names: Sequence[str]) -> list[int]:
        found = self.candidates(names, nested=True)
        if role in COMPOSED_NAMES and all(self.simple[i] in VAGUE_TRUTH_NAMES for i in found):
            found = [*self.matching(COMPOSED_NAMES[role]), *found]
        if role == "truth" and found:
            found += self._rivals(found)
        return found or (self.slots()[:1] if role == "prediction" else [])
