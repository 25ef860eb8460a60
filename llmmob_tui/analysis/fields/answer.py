"""Fields of the sample and its answer, as the files give them."""

from os.path import basename

import numpy as np

from llmmob_tui.analysis.fields.field import DETAILS, Field, Need
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.values import LabelLists, Labels, Numbers, Texts
from llmmob_tui.model.vocabulary import Vocabulary


def _files(study: Study, names: list[str]) -> Labels:
    run = study.run
    codes = np.repeat(np.arange(len(run.files), dtype=np.int32), np.diff(run.file_offsets))
    return Labels(Vocabulary(columnar.strings(names)), codes, "given")


def _text(role: str, about: str) -> Field:
    def lacking(study: Study) -> str | None:
        advice = f"a {role} column; name it with --columns {role}=NAME"
        return None if role in study.run.details.texts else advice

    return Field(
        role, Texts, about, lambda s: Texts(s.run.details.texts[role]), (Need(lacking),), role
    )


def _names(study: Study) -> Texts:
    assert study.run.names is not None
    return Texts(study.run.names)


_NAMED = Need(lambda s: None if s.run.names else "a column of names: --columns sample=NAME", False)

FIELDS = (
    Field(
        "user",
        Labels,
        "user:3 or user:3,4",
        lambda s: Labels(s.run.users, s.run.user),
        column="user",
    ),
    Field(
        "position",
        Numbers,
        "among the user's samples, from 0",
        lambda s: Numbers(s.run.position),
        column="position",
    ),
    Field(
        "truth",
        Labels,
        "the true place",
        lambda s: Labels(s.run.places, s.run.truth, "frequency"),
        column="truth",
    ),
    Field(
        "guess",
        Labels,
        "the first guess, or none",
        lambda s: Labels(s.run.places, s.run.first, "frequency"),
    ),
    Field(
        "listed",
        LabelLists,
        "a place anywhere in the list",
        lambda s: LabelLists(s.run.places, s.run.details.lists),
        (DETAILS,),
        "prediction",
    ),
    Field(
        "rank",
        Numbers,
        "of the truth: rank:2..5, rank:>5 (unlisted too), rank:none",
        lambda s: Numbers(s.run.rank, s.run.rank > 0, unknown_is_highest=True),
        column="rank",
    ),
    Field("guesses", Numbers, "how many places the answer lists", lambda s: Numbers(s.run.length)),
)

FILE_FIELDS = (
    _text("reason", "text in the reason, like a bare word"),
    _text("prompt", "text in a prompt that the file holds"),
    _text("reply", "text in the model's raw reply"),
    Field(
        "file",
        Labels,
        "the file's name",
        lambda s: _files(s, [basename(path) for path in s.run.files]),
    ),
    Field(
        "file_path",
        Labels,
        "the file's path",
        lambda s: _files(s, list(s.run.files)),
        column="file",
    ),
    Field("line", Numbers, "in the file, from 1", lambda s: Numbers(s.run.line), column="line"),
    Field("sample_name", Texts, "text in the sample's own name", _names, (_NAMED,), "sample"),
)
