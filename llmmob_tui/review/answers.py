"""Describes an answer by its content, and finds it again wherever its row has moved."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from math import factorial, prod
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.run import Run
from llmmob_tui.review import hashing
from llmmob_tui.review.format1 import OldDigests
from llmmob_tui.review.hashing import Hashes
from llmmob_tui.review.marks import Answer, Mark
from llmmob_tui.support.cached import cached_property

_NEIGHBOURS = 8
_HEX = 16
_MOST_CANDIDATES = 50
_NEGLIGIBLE = 0.001


def _hex(number: np.uint64 | int) -> str:
    return f"{int(number):0{_HEX}x}"


class _User:
    """One user's rows, with a hash of each row's guesses and of those on either side of it."""

    def __init__(self, run: Run, code: int, places: Hashes) -> None:
        self._run, self.rows = run, np.flatnonzero(run.user == code)
        name = hashing.of_labels([run.users[code]]).repeat(len(self.rows))
        self.guesses = hashing.mixed(name, hashing.of_guesses(run, self.rows, places))
        self._sums = sums = np.zeros(len(self.rows) + 1, np.uint64)
        np.cumsum(self.guesses, out=sums[1:])
        at = np.arange(len(self.rows))
        self.before = sums[at] - sums[np.maximum(at - _NEIGHBOURS, 0)]
        self.after = sums[np.minimum(at + 1 + _NEIGHBOURS, len(at))] - sums[at + 1]
        self.whole = _hex(sums[-1])
        self._reasons: dict[str, list[str]] = {}

    def twins(self, digest: str) -> Ints:
        """The indices in `rows` of the answers with this digest."""
        guesses, reason = digest[:_HEX], digest[_HEX:]
        alike = np.flatnonzero(self.guesses == np.uint64(int(guesses, 16)))
        if not len(alike):
            return alike
        if guesses not in self._reasons:
            self._reasons[guesses] = hashing.of_reasons(self._run, self.rows[alike])
        return alike[[own == reason for own in self._reasons[guesses]]]

    def sides(self, answer: Answer, index: int) -> tuple[bool, bool]:
        """Whether a row has the answer's neighbours before it, and after it."""
        return _hex(self.before[index]) == answer.before, _hex(self.after[index]) == answer.after

    @cached_property
    def _counts(self) -> Counter[int]:
        return Counter(self.guesses.tolist())

    def _chance(self, index: int, sides: tuple[bool, bool]) -> float:
        """That any row has this one's neighbours on these sides. A commuter's are everywhere."""
        chance = 1.0
        spans = slice(max(index - _NEIGHBOURS, 0), index), slice(index + 1, index + 1 + _NEIGHBOURS)
        for span in compress(spans, sides):
            own = Counter(self.guesses[span].tolist())
            chance *= factorial(own.total()) * prod(
                (self._counts[guesses] / len(self.rows)) ** times / factorial(times)
                for guesses, times in own.items()
            )
        return chance

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """How many rows there were, by what `whole` was then."""
        return {_hex(whole): size for size, whole in enumerate(self._sums.tolist())}

    def _has_only_grown(self, answer: Answer, index: int) -> bool:
        """Whether the rows begin with those that there were, and this one stands where it did."""
        if (size := self._sizes.get(answer.whole, 0)) <= index:
            return False
        after = self.guesses[index + 1 : min(index + 1 + _NEIGHBOURS, size)].sum()
        return self.sides(answer, index)[0] and _hex(after) == answer.after

    def _are_alike(self, twins: Ints) -> bool:
        """Whether no other column, such as a time, makes one of them another sample."""
        columns = self._run.details.extras.values()
        return all(len(set(column.texts(self.rows[twins]))) == 1 for column in columns)

    def placed(self, answer: Answer, twins: Ints) -> int | None:
        """Which twin is the answer, if the rows around it leave no doubt."""
        if answer.twin < len(twins):
            is_reordered = self.whole == answer.whole and self._are_alike(twins)
            if is_reordered or self._has_only_grown(answer, int(twins[answer.twin])):
                return answer.twin
        lost, found = max(answer.twins - len(twins), 0), []
        lacks_one_row = _hex((int(self._sums[-1]) + int(answer.digest, 16)) % 2**64) == answer.whole
        steps = np.arange(_NEIGHBOURS if lacks_one_row else 1, _NEIGHBOURS + 1)
        is_twin = np.zeros(len(self.rows) + _NEIGHBOURS, np.bool_)
        is_twin[twins] = True
        for number, index in enumerate(twins.tolist()):
            before, after = sides = self.sides(answer, index)
            if not any(sides):
                continue
            # If the answer went, a twin from the next row has its place and one of its sides.
            # It may have the other too if that has taken in a third twin.
            lost_earlier = answer.twin - number
            may_be_next = lost > lost_earlier >= 0 and (not after or is_twin[index + steps].any())
            may_be_previous = lost_earlier > 0 and (not before or is_twin[index - steps].any())
            if not (before and may_be_next) and not (after and may_be_previous):
                rivals = lost + 1 if 0 <= lost_earlier <= lost else len(twins)
                found += [number] * (rivals * self._chance(index, sides) < _NEGLIGIBLE)
        return found[0] if len(found) == 1 else None


class _Candidate(NamedTuple):
    doubt: tuple[int, ...]
    """The candidate with the least is the mark's row."""
    row: int


class Answers:
    def __init__(self, run: Run, path: str) -> None:
        # Aliases may be added at any time, and must not hide a note.
        self._run, self._path = run.as_written, path
        self._users: dict[int, _User] = {}
        self._codes: dict[str, int | None] = {}
        self._old = OldDigests(self._run)

    @cached_property
    def _places(self) -> Hashes:
        return hashing.of_vocabulary(self._run.places)

    def _user(self, code: int) -> _User:
        if code not in self._users:
            self._users[code] = _User(self._run, code, self._places)
        return self._users[code]

    def user_code(self, user: str) -> int | None:
        if user not in self._codes:
            self._codes[user] = self._run.users.code(user)
        return self._codes[user]

    def _names(self, rows: Ints) -> list[str]:
        return self._run.names.texts(rows) if self._run.names else [""] * len(rows)

    def _prompts(self, rows: Ints) -> list[str]:
        column = self._run.details.texts.get("prompt")
        return list(map(hashing.of_text, column.texts(rows))) if column else [""] * len(rows)

    def at(self, row: int) -> Answer:
        run, rows = self._run, np.array([row])
        user = self._user(int(run.user[row]))
        index = user.rows.searchsorted(row)
        digest = _hex(user.guesses[index]) + hashing.of_reasons(run, rows)[0]
        twins = user.twins(digest)
        return Answer(
            digest,
            run.users[run.user[row]],
            run.places[run.truth[row]],
            self._names(rows)[0],
            int(twins.searchsorted(index)),
            len(twins),
            self._prompts(rows)[0],
            _hex(user.before[index]),
            _hex(user.after[index]),
            user.whole,
        )

    def _candidates(self, answer: Answer) -> Iterator[_Candidate]:
        if (code := self.user_code(answer.user)) is None:
            return
        user = self._user(code)
        if not len(twins := user.twins(answer.digest)):
            return
        rows, has_reason = user.rows[twins], len(answer.digest) > _HEX
        placed = None if has_reason else user.placed(answer, twins)
        clues = zip(twins, self._names(rows), self._prompts(rows), strict=True)
        for number, (index, name, prompt) in enumerate(clues):
            if name and answer.sample and name.casefold() != answer.sample.casefold():
                continue
            # The strongest first. Without a reason, equal guesses alone are mere chance.
            evidence = [bool(name and answer.sample), bool(prompt) and prompt == answer.prompt]
            if has_reason:
                sides = user.sides(answer, index)
                is_nth = user.whole == answer.whole and number == answer.twin
                evidence += [all(sides), is_nth, any(sides), len(twins) >= answer.twins]
            else:
                evidence.append(number == placed)
            if any(evidence):
                doubt = (evidence.index(True), abs(number - answer.twin))
                yield _Candidate(doubt, int(user.rows[index]))

    def may_be_from_here(self, mark: Mark) -> bool:
        """Format 1 kept only the end of a run's path, and several runs may share that."""
        return self._path.endswith(f"/{mark.run}") and self._old.has_sample(mark.answer)

    def _old_candidates(self, mark: Mark) -> Iterator[_Candidate]:
        """Format 1 kept only a sample's name or position, so the nearest twin has to do."""
        run, sample = self._run, mark.answer.sample
        for row in self._old.rows_of(mark.answer):
            if run.names and run.names[row].casefold() == sample.casefold():
                yield _Candidate((0, 0), row)
            elif sample.isascii() and sample.isdecimal() and len(sample) < 10:
                distance = abs(int(run.position[row]) - int(sample))
                has_reason = run.details.texts["reason"][row].strip()
                if has_reason or not distance or self.may_be_from_here(mark):
                    yield _Candidate((1, distance), row)

    def rows_of(self, marks: Sequence[Mark]) -> list[int | None]:
        """Each mark's row, if its answer is here. A reviewer's marks on twins get a row each."""
        choices = []
        for index, mark in enumerate(marks):
            found = (
                self._candidates(mark.answer) if mark.answer.twins else self._old_candidates(mark)
            )
            choices += [(candidate, index) for candidate in sorted(found)[:_MOST_CANDIDATES]]
        rows: list[int | None] = [None] * len(marks)
        taken: dict[tuple[str, int], Answer] = {}
        for (_, row), index in sorted(choices):
            answer = marks[index].answer
            if rows[index] is None:
                holder = taken.setdefault((marks[index].reviewer, row), answer)
                rows[index] = row if _may_be_one(holder, answer) else None
        return rows


def _may_be_one(first: Answer, second: Answer) -> bool:
    """Whether these may describe one sample, as it stood in two states of the files."""
    if first.twins and second.twins:
        return first.twin == second.twin
    return bool(first.twins or second.twins) or first == second
