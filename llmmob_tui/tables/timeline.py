"""One person's stays in order, with the guess and the rank of those that were samples."""

from llmmob_tui.analysis.place_names import named
from llmmob_tui.analysis.study import Study
from llmmob_tui.analysis.timeline import Moment, Timeline
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.output.table import Cell, Column, Row, Table, text_column
from llmmob_tui.support.wording import WEEKDAYS, clock
from llmmob_tui.tables.samples import notes_on, rank_text


def day_text(moment: Moment) -> str:
    weekday = "" if moment.weekday is None else WEEKDAYS[moment.weekday][:3]
    return weekday if moment.day is None else f"{weekday} {moment.day}".strip()


def _rank(row: Row) -> Cell:
    if row["position"] is None:
        return Cell("")
    hit = row["rank"] == 1
    return Cell(rank_text(row["rank"]), mark="  " if hit else " x", is_fault=not hit)


def timeline_table(study: Study, timeline: Timeline) -> Table:
    run, moments = study.run, timeline.moments

    def row_of(index: int) -> Row:
        moment, row = moments[index], moments[index].row
        starts_day = not (index and moment.follows_on_the_day_of(moments[index - 1]))
        first = NOTHING if row is None else run.first[row]
        return {
            "_day": day_text(moment) * starts_day,
            "time": None if moment.minute is None else clock(moment.minute),
            "stay": moment.place,
            "position": None if row is None else int(run.position[row]),
            "guess": None if first == NOTHING else run.places[first],
            "rank": None if row is None else int(run.rank[row]),
        }

    def guess(row: Row) -> str:
        return "" if row["position"] is None else named(study, row["guess"] or "(no answer)")

    has_days, has_times = any(map(day_text, moments)), any(m.minute is not None for m in moments)
    columns = [
        *[text_column("Day", "_day")] * has_days,
        *[text_column("Time", "time")] * has_times,
        *[text_column("#", "position", numeric=True)] * (not has_times),
        Column("Stay", lambda row: named(study, row["stay"]), stretch=1),
        Column("Guess", guess, stretch=1),
        Column("Rank", _rank, numeric=True),
    ]
    ids = range(len(moments))
    return Table("Timeline", columns, ids, lambda own: list(map(row_of, own)), notes=notes_on(run))
