"""`llmmob notes`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import FORMAT, OUTPUT, WHERE, Argument, Command, count
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.support.wording import counted

if TYPE_CHECKING:
    from llmmob_tui.review.store import Store


def _table(call: Call) -> int:
    from llmmob_tui.queries.one_run import about
    from llmmob_tui.tables.review import agreement_table, summary_table

    study, given = call.open(), call.given
    build = summary_table if given.action == "summary" else agreement_table
    return call.print(about(study, build(study, given.where, given.wrong_at), given.where))


def _lost(call: Call) -> int:
    from llmmob_tui.tables.review import lost_table

    study = call.open()
    return call.print(Outcome(lost_table(study), study.run.problems))


def _with_store(act: Callable[[Call, "Store"], None]) -> Callable[[Call], int]:
    def run(call: Call) -> int:
        from llmmob_tui.review.marks import reviewer_of
        from llmmob_tui.review.store import Store

        store = Store(reviewer_of(call.workspace.options))
        act(call, store)
        if store.warning:
            console.say(store.warning)
        return 0

    return run


def _export(call: Call, store: "Store") -> None:
    from llmmob_tui.review.exchange import export_marks

    call.given.output = call.given.output or next(map(Path, call.given.words), None)
    call.save([export_marks(store)])


def _import(call: Call, store: "Store") -> None:
    from llmmob_tui.review.exchange import import_marks

    had_own = any(mark.reviewer == store.reviewer for mark in store.read().marks.values())
    samples, set_apart = import_marks(store, Path(call.given.words[0]), call.given.name)
    for name, number in (samples or {store.reviewer: 0}).items():
        whose = "as yours" if name == store.reviewer else f"by {name}"
        console.say(f"imported {counted(number, 'reviewed sample')} {whose}")
    if samples[store.reviewer] and not (had_own or call.given.name):
        console.say(f"if they are a co-author's: llmmob notes reassign {store.reviewer} NAME")
    for taken, name in set_apart.items():
        console.say(
            f"they are kept apart from those of {taken}, under the file's name; "
            f"`llmmob notes reassign {name} NAME` renames or merges them"
        )


def _rename(call: Call, store: "Store") -> None:
    from llmmob_tui.queries.tag_renaming import rename_tag

    console.say(rename_tag(store, call.workspace.options.project, *call.given.words))


def _reassign(call: Call, store: "Store") -> None:
    from llmmob_tui.review.renaming import rename_reviewer

    old, new = call.given.words
    number = rename_reviewer(store, old, new)
    console.say(f"moved {counted(number, 'reviewed sample')} from {old} to {new}")


class _Action(NamedTuple):
    run: Callable[[Call], int]
    words: str
    needs: str
    about: str
    options: tuple[str, ...] = ()


_TABLE = ("where", "wrong_at", "format")
_ACTIONS = {
    "summary": _Action(_table, "RUN", "the run", "the share of each tag", _TABLE),
    "agree": _Action(_table, "RUN", "the run", "Cohen's κ for each tag", _TABLE),
    "lost": _Action(_lost, "RUN", "the run", "notes on answers that changed", ("format",)),
    "export": _Action(_with_store(_export), "[FILE]", "one file", "save notes", ("output",)),
    "import": _Action(_with_store(_import), "FILE", "the file", "add notes", ("name",)),
    "rename": _Action(_with_store(_rename), "OLD NEW", "two tags", "rename or merge a tag"),
    "reassign": _Action(_with_store(_reassign), "OLD NEW", "two names", "rename a reviewer"),
}
_DEFAULTS = {"where": "", "wrong_at": None, "format": "table", "output": None, "name": None}


def _notes(call: Call) -> int:
    given, action = call.given, _ACTIONS[call.given.action]
    words = action.words.split()
    if not sum("[" not in word for word in words) <= len(given.words) <= len(words):
        raise LlmmobError(f"name {action.needs}: llmmob notes {given.action} {action.words}")
    for option, default in _DEFAULTS.items():
        if option not in action.options and getattr(given, option) != default:
            spelt = {"name": "as", "wrong_at": "wrong-at"}.get(option, option)
            raise LlmmobError(f"notes {given.action} takes no --{spelt}")
    given.paths = [Path(given.words[0] if action.words == "RUN" else ".")]
    return action.run(call)


COMMANDS = [
    Command(
        "notes",
        _notes,
        "sum up a review, compare reviewers, and export, import or rename tags",
        [
            "summary results/geolife/top10 --format latex",
            "export -o ana.json",
            "import ben.json --as ben",
            "agree results/geolife/top10",
            "rename habit routine",
        ],
        [
            Argument(
                "action",
                choices=_ACTIONS,
                metavar="ACTION",
                help="; ".join(f"{name} {a.words}: {a.about}" for name, a in _ACTIONS.items()),
            ),
            Argument("words", nargs="*", metavar="ARGUMENT", help="what the action takes"),
            WHERE,
            Argument(
                "--wrong-at",
                type=count,
                metavar="K",
                help="count only misses at K (default: 1 with a draw in --where, else 0 for all)",
            ),
            FORMAT,
            Argument("--as", dest="name", help="the reviewer whose export is imported"),
            *OUTPUT,
        ],
    )
]
