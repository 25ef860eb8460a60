"""Columns are judged as a whole, and a misread run gets no score. All data here is synthetic."""

import json
import random
from itertools import compress, pairwise

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import llmmob_tui
from tests.driver import running
from tests.support import answers, csv_text, left_out, open_run, reasons, write

RANDOM = random.Random(0)
SAMPLES = [(n // 10, RANDOM.randrange(8), RANDOM.sample(range(8), 1 + n % 4)) for n in range(40)]
RANKS = [guesses.index(truth) + 1 if truth in guesses else 0 for _, truth, guesses in SAMPLES]
NAMES = ["Old Bridge", "Tower, East", "Arena", "St Mark's", "Pier 39", "Città", "Zoo", "Town Hall"]
WORDS = ["Bar", "Cafe", "Gym", "Home", "Office", "Park", "Pool", "Zoo"]
ORDINALS = ["1. FC Köln Stadium", "7. Avenue", *NAMES[2:]]
FRAGILE = [
    "Home (private)",
    "34 St - Penn Station",
    "Place 22",
    "7-Eleven",
    "Exit 1: Zoo",
    *NAMES[2:5],
]
SHORT_IDS = ["c4ca42", "167909", "eccbc8", "390597", "a87ff6", "e4da3b", "8f14e4", "c9f0f8"]


def cell(place):
    return divmod(place + 11, 3)


def joined(separator, names):
    return names.__getitem__, lambda places: separator.join(names[p] for p in places)


def marked(item, separator, names):
    def spell(places):
        return separator.join(item.format(n=n, name=names[p]) for n, p in enumerate(places, 1))

    return names.__getitem__, spell


SPELLINGS = {
    "names and bars": joined("|", NAMES),
    "names and semicolons": joined("; ", NAMES),
    "names and commas": joined(", ", NAMES),
    "names on lines": joined("\n", NAMES),
    "words and spaces": joined(" ", WORDS),
    "geohashes and spaces": joined(" ", [f"wx4g{n}" for n in range(8)]),
    "names and slashes": joined(" / ", NAMES),
    "numbers and words": joined(" then ", [str(n) for n in range(8)]),
    "numbered names": marked("{n}. {name}", "\n", NAMES),
    "numbered names with ordinals": marked("{n}. {name}", "\n", ORDINALS),
    "names with ordinals on lines": joined("\n", [*ORDINALS[:2], *WORDS[2:]]),
    "names like items on lines": joined("\n", ["2. Avenue", "1. FC Köln", "3. Bezirk", *WORDS[3:]]),
    "short ids on lines": joined("\r\n", SHORT_IDS),
    "short ids and commas": joined(", ", SHORT_IDS),
    "tokens and spaces": joined(" ", [f"<loc_{n}>" for n in range(8)]),
    "numbered names like remarks": marked("{n}. {name}", "\n", FRAGILE),
    "bulleted names like remarks": marked("- **{name}**: near", "\n", FRAGILE),
    "ids and scores": marked("{name}:0.{n}", ";", range(8)),
    "names and shares": marked("{name} ({n}%)", " | ", NAMES),
    "names mapped to scores": (
        NAMES.__getitem__,
        lambda own: {NAMES[p]: 0.9 / n for n, p in enumerate(own, 1)},
    ),
    "an index": (str, lambda own: f"Index({own}, dtype='int64')"),
    "padded tensors": (str, lambda own: f"tensor([  {str(own)[1:]}, device='cuda:0')"),
    "vectors of R": (str, lambda own: f"c({str(own)[1:-1]})" if own[1:] else own[0]),
    "tuples of one truth": (lambda p: (p,), list),
    "grid indented": (cell, lambda own: json.dumps(list(map(cell, own)), indent=1)),
    "thousands and decimals": (lambda p: f"{997 + p:,.2f}", lambda own: [997 + p for p in own]),
    "numbered names on one line": marked("{n}) {name}", " ", NAMES),
    "bulleted names": marked("- **{name}** - often visited", "\n", NAMES),
    "words in brackets": (WORDS.__getitem__, lambda own: f"[{', '.join(WORDS[p] for p in own)}]"),
    "names in a reply's string": (
        NAMES.__getitem__,
        lambda places: json.dumps({"prediction": "; ".join(NAMES[p] for p in places)}),
    ),
    "grid and arrows": (cell, lambda places: " -> ".join(str(cell(p)) for p in places)),
    "grid on lines": (cell, lambda places: "\n".join("{},{}".format(*cell(p)) for p in places)),
    "grid numbered": (cell, marked("{n}. {name}", "\n", list(map(cell, range(8))))[1]),
    "grid arrays": (cell, lambda own: f"[{', '.join(f'array({list(cell(p))})' for p in own)}]"),
    "grid tuples": (cell, lambda places: list(map(cell, places))),
    "grid lists": (lambda p: list(cell(p)), lambda places: json.dumps(list(map(cell, places)))),
    "grid without brackets": (
        lambda p: "{} {}".format(*cell(p)),
        lambda places: ["{},{}".format(*cell(p)) for p in places],
    ),
    "grid tensors": (
        lambda p: f"tensor({list(cell(p))})",
        lambda places: (
            f"tensor({[list(cell(p)) for p in places] if places[1:] else list(cell(places[0]))})"
        ),
    ),
    "three digits and commas": joined(",", [str(100 + n) for n in range(8)]),
    "grid with scores": (cell, lambda places: [(cell(p), 0.5) for p in places]),
    "grid between bars": (cell, lambda places: "|".join(str(cell(p)) for p in places)),
    "grid in a reply": (cell, lambda places: json.dumps({"prediction": list(map(cell, places))})),
    "thousands in the truth": (lambda p: f"{997 + p:,}", lambda places: [997 + p for p in places]),
    "thousands with a point": (
        lambda p: f"{997 + p:,}".replace(",", "."),
        lambda places: [997 + p for p in places],
    ),
}


def rows_in(spelling):
    truth, guesses = SPELLINGS[spelling]
    return [
        (user, truth(place), guesses(own), f"r{n}") for n, (user, place, own) in enumerate(SAMPLES)
    ]


@pytest.mark.parametrize("spelling", SPELLINGS)
@settings(max_examples=4)
@given(cuts=st.sets(st.integers(1, 39), max_size=30))
def test_a_spelling_is_read_however_the_run_is_split(tmp_path_factory, spelling, cuts):
    folder, rows, edges = tmp_path_factory.mktemp("run"), rows_in(spelling), [0, *sorted(cuts), 40]
    for n, (start, end) in enumerate(pairwise(edges)):
        # Without a last line end, each file is read alone.
        write(folder / f"part{n}.csv", csv_text(rows[start:end]).rstrip("\n"))
    assert open_run(folder).run.rank.tolist() == RANKS


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if "three digits" not in name])
@pytest.mark.parametrize("rest", ["single guesses", "failures"])
def test_lists_are_read_however_few_of_the_rows_they_are(tmp_path, spelling, rest):
    truth, guesses = SPELLINGS[spelling]
    other = guesses([0]) if rest == "single guesses" else "PARSE_ERROR: line 1, column 1"
    rows = [(10 + n, truth(n % 8), other, "") for n in range(800)]
    run = open_run(write(tmp_path / "a.csv", csv_text(rows_in(spelling) + rows))).run
    assert run.rank.tolist() == RANKS + [rest != "failures" and n % 8 == 0 for n in range(800)]


@pytest.mark.parametrize("form", ["{}, Verona", "Old {}", "{} & Grill", "poi|{}", "7. {}"])
def test_a_true_place_within_another_name_is_no_hit(tmp_path, form):
    names = [*WORDS, *NAMES[2:5]]
    rows = [(n, name, form.format(name), "") for n, name in enumerate(names)]
    run = open_run(write(tmp_path / "a.csv", csv_text([*rows, (0, "Zoo", "Zoo", "")]))).run
    assert (run.depth, run.rank.sum()) == (1, 1)


@pytest.mark.parametrize("mark", [", ", " / ", "/", " and ", " "])
@pytest.mark.parametrize(
    ("truth", "second", "other"),
    [("Bar", "Bar", "Zoo"), ("POI_3", "POI_3", "POI_17"), ("Bar", "Bar", "Gym")],
    ids=["two true places", "ids of one shape", "a guess elsewhere"],
)
def test_one_short_list_is_read_if_it_is_all_places(tmp_path, mark, truth, second, other):
    rows = [(1, truth, other + mark + second, ""), (1, "Zoo", "Gym", ""), (1, "Pool", "Pool", "")]
    assert open_run(write(tmp_path / "a.csv", csv_text(rows))).run.rank.tolist() == [2, 0, 1]


def test_lines_are_names_though_each_answer_could_be_a_numbered_list(tmp_path):
    cells = ["Zoo\n2. Avenue", "1. FC Köln\n2. Avenue", "2. Avenue\nZoo", "1. Zoo\n2. Bar"]
    rows = [
        (1, *pair, "")
        for pair in zip(["2. Avenue", "1. FC Köln", "Zoo", "Bar"], cells, strict=True)
    ]
    assert open_run(write(tmp_path / "a.csv", csv_text(rows))).run.rank.tolist() == [2, 1, 2, 2]


def test_a_word_above_an_id_is_no_guess(tmp_path):
    rows = [(1, n, f"Sure\n{n}", "") for n in range(5)]
    assert open_run(write(tmp_path / "a.csv", csv_text(rows))).run.rank.tolist() == [1] * 5


def test_names_that_cannot_be_decoded_get_no_score_until_the_encoding_is_named(tmp_path, llmmob):
    rows = [(1, "Парк", "Кафе", ""), (1, "Дом", "Дом", "")] * 3
    path = write(tmp_path / "a.csv", csv_text(rows).encode("cp1251"))
    result = llmmob("eval", path)
    assert (result.status, "encoding =" in result.err) == (2, True)
    write(tmp_path / "llmmob.toml", 'encoding = "cp1251"')
    assert llmmob("eval", path, "--format", "json").json[0]["metrics"]["acc@1"] == 0.5


def test_a_name_made_of_two_true_places_stays_one_in_a_list(tmp_path):
    cells = ["Café, Bar", "Bar, Café, Bar", "Zoo, Bar, and Café."]
    rows = [(1, *pair, "") for pair in zip(["Café", "Café, Bar", "Bar"], cells, strict=True)]
    run = open_run(write(tmp_path / "a.csv", csv_text(rows))).run
    assert [row[2] for row in answers(run)] == [
        ["Café, Bar"],
        ["Bar", "Café, Bar"],
        ["Zoo", "Bar", "Café"],
    ]


def test_lists_that_cannot_be_split_get_no_score_despite_some_hits(tmp_path, llmmob):
    truth, guesses = joined(" ", NAMES)
    rows = [(user, truth(place), guesses(own), "") for user, place, own in SAMPLES]
    result = llmmob("eval", write(tmp_path / "a.csv", csv_text(rows)))
    assert (result.status, result.out, "several true places" in result.err) == (2, "", True)


def test_a_stored_reply_may_be_a_list_of_one_name(tmp_path):
    path = write(tmp_path / "a.csv", "true,prediction,reply\nArena,,1. Arena\nZoo,,No idea\n")
    assert [row[2] for row in answers(open_run(path).run)] == [["Arena"], []]


@pytest.mark.parametrize(
    "spell", [NAMES.__getitem__, ORDINALS.__getitem__, cell, lambda p: f"{997 + p:,}"]
)
def test_a_single_guess_stays_one_place(tmp_path, spell):
    rows = [(user, spell(truth), spell(guesses[0]), "") for user, truth, guesses in SAMPLES]
    run = open_run(write(tmp_path / "a.csv", csv_text(rows))).run
    assert (run.depth, run.rank.tolist()) == (1, [int(rank == 1) for rank in RANKS])


def test_a_guess_of_two_words_is_not_split_because_the_truths_have_one(tmp_path):
    rows = [(1, word, f"{word} Street", "") for word in WORDS]
    assert open_run(write(tmp_path / "a.csv", csv_text(rows))).run.depth == 1


FAILURES = ["-1", "[-1, -1.0, None]", "HTTP_429", "TIMEOUT", "['n', 'NA']", "I cannot tell 2 apart"]


@pytest.mark.parametrize("is_split", [False, True])
@pytest.mark.parametrize(
    ("other_truth", "answered"),
    [
        (3, []),
        (-1, FAILURES[:2]),
        ("4b0586", ["HTTP_429"]),
        ("Zoo", FAILURES[2:]),
    ],
)
def test_a_guess_unlike_all_true_places_is_no_answer(tmp_path, is_split, other_truth, answered):
    rows = [(1, 17, cell, "") for cell in (*FAILURES, "[-1, 'FAILED', 17]")]
    rows.append((2, other_truth, 99, ""))
    for n, own in enumerate([rows[:-1], rows[-1:]] if is_split else [rows]):
        write(tmp_path / f"part{n}.csv", csv_text(own).rstrip("\n"))
    run = open_run(tmp_path).run
    assert list(compress(FAILURES, run.length)) == answered
    assert (run.rank[-2], run.length[-1]) == (3, 1)


def test_a_noise_cluster_is_a_place_though_only_a_distant_row_has_it(tmp_path, llmmob):
    write(tmp_path / "a.csv", csv_text([(1, 17, -1, ""), (1, 17, "FAILED", "")]))
    write(tmp_path / "b.jsonl", json.dumps({"user": 2, "true": -1, "pred": 17}))
    assert llmmob("eval", tmp_path, "--format", "json").json[0]["unanswered"] == 1


def test_a_retry_or_a_stored_reply_answers_for_a_failure_code(tmp_path):
    header = "sample_id,true,pred,reply\n"
    write(tmp_path / "a.csv", f"{header}a,1,-1,Answer: 1\nb,2,-1,Answer: -1\nc,3,FAILED,\nd,4,4,\n")
    write(tmp_path / "b.csv", f"{header}c,3,3,\n")
    run = open_run(tmp_path).run
    assert (sorted(row[2] for row in answers(run)), run.complete) == (
        [[], ["1"], ["3"], ["4"]],
        True,
    )


@pytest.mark.parametrize("line", ['places = "p.csv"', 'aliases = {"old zoo" = "17"}'])
def test_a_name_that_the_user_gives_a_place_is_an_answer_among_ids(tmp_path, line):
    write(tmp_path / "p.csv", "id,name\n17,Old Zoo\n3,Arena\n")
    write(tmp_path / "llmmob.toml", line)
    rows = [(1, 17, "Old Zoo", ""), (1, 3, "FAILED", ""), (1, 3, 3, "")]
    path = write(tmp_path / "run" / "a.csv", csv_text(rows))
    assert open_run(path).run.length.tolist() == [1, 0, 1]


def test_a_rounded_guess_is_reported_where_it_may_be_the_truth(tmp_path):
    long_id = 617733151020810239
    rows = [
        (1, long_id, [float(long_id), 3], ""),
        (1, 3, [1e20, 3], ""),
        (1, long_id, [long_id], ""),
    ]
    run = open_run(write(tmp_path / "a.csv", csv_text(rows))).run
    assert (run.rank.tolist(), left_out(run)[0][0]) == ([2, 1], 2)
    assert "rounded" in left_out(run)[0][1]


def with_long_ids(tmp_path, base, failed, spell):
    rows = [
        (n // 10, base + 1001 * truth, "" if n < failed else spell(base + 1001 * own[0]), n)
        for n, (_, truth, own) in enumerate(SAMPLES * 2)
    ]
    return write(tmp_path / "a.csv", csv_text(rows))


@pytest.mark.parametrize("command", ["eval", "check"])
@pytest.mark.parametrize("failed", [0, 3, 25, 60])
def test_a_run_whose_guesses_were_all_rounded_says_so(tmp_path, llmmob, command, failed):
    result = llmmob(command, with_long_ids(tmp_path, 617733151020810239, failed, float))
    assert (result.status, result.out) == (2, "")
    assert f"a.csv:{failed + 2}: a guess in '6.177" in result.err
    assert "was rounded" in result.err


@pytest.mark.parametrize("spell", [lambda n: f"{n:.1f}", lambda n: int(float(n))])
def test_a_rounded_guess_is_reported_though_it_has_all_its_digits(tmp_path, spell):
    run = open_run(with_long_ids(tmp_path, 2**53, 0, spell)).run
    assert run.rank.tolist() == [int(t == own[0]) for _, t, own in SAMPLES * 2 if t % 2 == 0]
    assert all("rounded" in cause for _, cause in left_out(run))


def test_long_ids_that_a_float_would_confuse_are_places_like_any(tmp_path):
    rows = [(user, 10**17 + t, 10**17 + own[0], "") for user, t, own in SAMPLES]
    run = open_run(write(tmp_path / "a.csv", csv_text(rows))).run
    assert run.rank.tolist() == [int(rank == 1) for rank in RANKS]


@pytest.mark.parametrize(
    ("spell", "shown"),
    [
        (lambda p: [f"v{x}" for x in p], "a guess as 'v"),
        (lambda p: "[oops]", "no place in '[oops]'"),
    ],
)
@pytest.mark.parametrize("command", ["eval", "misses"])
def test_no_guess_that_is_any_truth_gives_no_score(tmp_path, llmmob, spell, shown, command):
    rows = [(user, truth, spell(guesses), n) for n, (user, truth, guesses) in enumerate(SAMPLES)]
    failed = [(0, 50, "", ""), (0, 51, "[]", "")]
    result = llmmob(command, write(tmp_path / "a.csv", csv_text(failed + rows)))
    assert (result.status, result.out) == (2, "")
    assert f"the truth was read as '{SAMPLES[0][1]}'" in result.err
    assert shown in result.err


def test_a_true_zero_is_printed(tmp_path, llmmob):
    """The only guess that is a truth stands in a later slot of another sample."""
    rows = [(1, n, [99, 5 if n == 7 else 98], "") for n in range(25)]
    (run,) = llmmob("eval", write(tmp_path / "a.csv", csv_text(rows)), "--format", "json").json
    assert run["metrics"]["acc@5"] == 0


def with_rival(tmp_path, names, rival):
    rows = [
        (rival(n, truth, own), truth, own, user) for n, (user, truth, own) in enumerate(SAMPLES)
    ]
    return write(tmp_path / "a.csv", csv_text(rows, f"{names},prediction,user\n"))


@pytest.mark.parametrize(
    ("names", "rival"),
    [
        ("target,label", lambda n, truth, own: f"Day {n % 7}"),
        ("target,label", lambda n, truth, own: 100 + n),
        ("target,label", lambda n, truth, own: f"{truth}.0"),
        ("true,target", lambda n, truth, own: int(truth == own[0])),
        ("ground_truth,label", lambda n, truth, own: ""),
        ("Ground_Truth,ground_truth", lambda n, truth, own: own[0]),
        ("ground_truth,ground_truth_id", lambda n, truth, own: NAMES[truth]),
        ("target,target_idx", lambda n, truth, own: NAMES[truth]),
        ("true_poi_id,ground_truth", lambda n, truth, own: truth if n % 2 else ""),
    ],
)
def test_of_two_truths_the_one_that_holds_places_counts(tmp_path, names, rival):
    run = open_run(with_rival(tmp_path, names, rival)).run
    assert (run.rank.tolist(), len(run.details.extras)) == (RANKS, 1)


@pytest.mark.parametrize("names", ["ground_truth,gt_index", "target,target_idx"])
@pytest.mark.parametrize("count", [2, 4, 8, 40])
def test_a_usual_name_stands_against_a_handful_of_hits(tmp_path, names, count):
    rows = [(3 if n == 6 else 50 + n, n, [3, 50 + n]) for n in range(count)]
    run = open_run(write(tmp_path / "a.csv", csv_text(rows, f"{names},pred\n"))).run
    assert run.rank.tolist() == [1 if n == 6 else 2 for n in range(count)]


def test_a_first_visit_to_place_1_is_no_flag(tmp_path):
    path = write(tmp_path / "a.csv", csv_text([(1, 7, [3, 1])], "target,target_idx,pred\n"))
    assert open_run(path).run.rank.tolist() == [2]


def test_a_few_hits_beside_a_column_that_is_never_guessed_are_asked_about(tmp_path, llmmob):
    rows = [(n, 50 + n, 50 + n % 2) for n in range(5)]
    result = llmmob("eval", write(tmp_path / "a.csv", csv_text(rows, "gt,true_poi_id,pred\n")))
    assert (result.status, "several columns could be" in result.err) == (2, True)


def with_classes(accuracy):
    """Small ids are guessed often, so a class from 0 to 3 equals the guess in one row of ten."""
    rng = random.Random(0)
    places = [rng.randrange(4, 500) for _ in range(6000)]
    return pd.DataFrame(
        {
            "ground_truth": [rng.randrange(4) for _ in places],
            "true_poi_id": places,
            "pred": [p if rng.random() < accuracy else rng.randrange(9) for p in places],
        }
    )


@pytest.mark.parametrize("files", [1, 7])
def test_a_column_that_equals_the_guess_by_chance_is_not_the_truth(tmp_path, files):
    frame = with_classes(accuracy=0.3).assign(target=lambda own: own["true_poi_id"])
    for n, own in frame.groupby(frame.index * files // len(frame)):
        write(tmp_path / f"part{n}.csv", own.to_csv(index=False).rstrip())
    assert open_run(tmp_path).run.rank.tolist() == (frame["pred"] == frame["target"]).tolist()


def test_a_weak_run_is_not_scored_against_a_class_that_it_meets_more_often():
    frame = with_classes(accuracy=0.04)
    hits = (frame["pred"] == frame["true_poi_id"]).mean()
    assert llmmob_tui.evaluate(frame)["acc@1"].tolist() == [hits]


def test_a_copy_of_the_guess_is_not_taken_for_the_truth_of_a_weak_run():
    frame = with_classes(accuracy=0.02).assign(ground_truth=lambda own: own["pred"])
    with pytest.raises(llmmob_tui.LlmmobError, match="several columns could be the true place"):
        llmmob_tui.evaluate(frame)


def with_other_columns(tmp_path, header):
    """The columns: a class, the true place, a guess, the last place, and a guess at random."""
    rng, rows = random.Random(0), []
    for _ in range(400):
        kind, truth, last, any_place = rng.randrange(24), *rng.sample(range(100), 3)
        guess = truth if rng.random() < 0.3 else last
        rows.append((kind, truth, guess, truth if rng.random() < 0.3 else last, any_place))
    return write(tmp_path / "a.csv", csv_text(rows, header + "\n"))


@pytest.mark.parametrize(
    ("header", "role", "usual", "other"),
    [
        ("label,next_stop,pred,a,b", "truth", "label", "next_stop"),
        ("prediction,true,predicted_poi_id,a,b", "prediction", "prediction", "predicted_poi_id"),
    ],
)
def test_a_score_of_chance_is_doubted_if_another_column_fits(
    tmp_path, llmmob, header, role, usual, other
):
    path = with_other_columns(tmp_path, header)
    result = llmmob("eval", path)
    assert (result.status, result.out, f"--columns {role}=" in result.err) == (2, "", True)
    shares = [(open_run(path, columns={role: own}).run.rank == 1).mean() for own in (usual, other)]
    assert shares[0] < 0.03 < 0.25 < shares[1]


def test_a_random_baseline_keeps_its_score_beside_the_last_place(tmp_path, llmmob):
    path = with_other_columns(tmp_path, "hour,true,usual_place,last_place,pred")
    assert llmmob("eval", path).status == 0


@pytest.mark.parametrize(
    ("name", "is_shuffled", "depth"),
    [("at", False, 1), ("current_place", True, 1), ("at", True, 2)],
)
def test_a_model_that_often_repeats_the_current_place_keeps_its_score(
    tmp_path, llmmob, name, is_shuffled, depth
):
    rng = random.Random(0)
    rows = [
        (truth, [last if rng.random() < 0.6 else 0, truth][:depth], last)
        for last, truth in pairwise(rng.sample(range(1, 999), 200))
    ]
    rows = rng.sample(rows, len(rows)) if is_shuffled else rows
    path = write(tmp_path / "a.csv", csv_text(rows, f"true,pred,{name}\n"))
    assert llmmob("eval", path).status == 0


def test_where_both_hold_places_the_user_is_asked(tmp_path, llmmob):
    path = with_rival(tmp_path, "target,label", lambda n, truth, own: own[0])
    result = llmmob("eval", path)
    assert (result.status, "--columns truth=" in result.err, "label = '" in result.err) == (
        2,
        True,
        True,
    )
    assert open_run(path, columns={"truth": "label"}).run.rank.tolist() == RANKS


@pytest.mark.parametrize(
    ("names", "users"), [(["rank0", "rank1"], ["?"]), (["03", "user_4"], ["3", "4"])]
)
def test_a_files_name_is_a_user_only_if_it_is_a_users_number(tmp_path, names, users):
    for n, name in enumerate(names):
        write(tmp_path / f"{name}.csv", f"true,pred\n{n},{n}\n")
    run = open_run(tmp_path).run
    assert (run.users.array.to_pylist(), run.has_users) == (users, users != ["?"])


def test_a_stored_reply_stands_in_for_an_empty_prediction(tmp_path, llmmob):
    rows = [
        (1, "[1]", '{"prediction": [2], "reason": "Kept"}'),
        (2, "PARSE_ERROR", "<think>Hm</think>\n1. 3\n2. 2"),
        (3, "", "No idea"),
        (4, "", "4"),
    ]
    path = write(tmp_path / "a.csv", csv_text(rows, "true,prediction,raw_response\n"))
    run = open_run(path).run
    assert [row[2] for row in answers(run)] == [["1"], ["3", "2"], [], ["4"]]
    assert reasons(run)[:2] == ["Kept", "Hm"]
    selected = llmmob("eval", path, "--where", "is:extracted", "--format", "json").json
    checks = {
        row["check"]: row["message"] for row in llmmob("check", path, "--format", "json").json
    }
    assert selected[0]["samples"] == 2
    assert "Acc@1 0.250 (now 0.500)" in checks["without-extracted"]


async def test_the_detail_marks_what_was_taken(tmp_path):
    write(tmp_path / "a.csv", csv_text([(9, "Of 3 stays:\n1. 3\n2. 2")], "label,predict\n"))
    async with running(tmp_path, (80, 24)) as app:
        await app.press("2")
        await app.sees("Of 3 stays: 1. «3» 2. «2»")


def test_any_column_can_be_named_as_the_reply(tmp_path):
    path = write(tmp_path / "a.txt", '{"labels": "17", "said": "Answer: 17"}\n' * 2)
    assert open_run(path, columns={"reply": "said"}).run.rank.tolist() == [1, 1]


def test_a_pattern_is_an_option_and_a_bad_one_is_an_error(tmp_path, llmmob):
    path = write(tmp_path / "a.csv", csv_text([("go to #17", "to #3 or #17")], "label,predict\n"))
    assert answers(open_run(path, extract=r"#(\d+)").run) == [("?", "17", ["3", "17"])]
    assert "not a regular expression" in llmmob("eval", path, "--extract", "(").err


UNUSUAL = [
    {"hour": n % 24, "real place": t, "a": {"picks": own}} for n, (_, t, own) in enumerate(SAMPLES)
]


def test_an_unreadable_file_lists_its_fields_and_the_columns_to_try(tmp_path, llmmob):
    write(tmp_path / "a.json", json.dumps({"rows": UNUSUAL}))
    error = llmmob("eval", tmp_path).err
    assert f"hour = '0', real place = '{SAMPLES[0][1]}'" in error
    assert error.endswith("Try --columns 'truth=real place,prediction=a.picks'\n")
    assert llmmob("eval", tmp_path, "--columns", "truth=real place,prediction=a.picks").status == 0


@pytest.mark.parametrize("is_saved", [False, True])
async def test_the_app_lets_the_user_pick_the_columns(tmp_path, is_saved):
    write(tmp_path / "a.json", json.dumps(UNUSUAL))
    project = tmp_path / "llmmob.toml"
    async with running(tmp_path, (80, 24)) as app:
        await app.sees("No runs under")
        await app.press("c")
        await app.sees("true place?", "▸ real place")
        await app.press("k", "enter", "escape", "enter")
        await app.sees("truth = real place", "▸ a.picks")
        await app.press("enter", *["j"] * is_saved, "enter")
        await app.sees(f"{RANKS.count(1) / 40:.3f}")
        await app.until(lambda: project.exists() == is_saved)
    if is_saved:
        assert open_run(tmp_path).run.rank.tolist() == RANKS


def test_a_dataframe_is_judged_as_a_whole_too():
    frame = pd.DataFrame(rows_in("grid tuples"), columns=["user", "truth", "prediction", "reason"])
    frame["bin"] = pd.cut(frame["user"], [-1, 1, 3])
    assert llmmob_tui.evaluate(frame)["acc@1"].tolist() == [RANKS.count(1) / 40]
    assert llmmob_tui.evaluate(frame, by="bin")["samples"].tolist() == [20, 20]


async def test_a_run_that_is_open_is_scored_again_with_the_columns_picked(tmp_path):
    rows = [(own[0], truth, own) for _, truth, own in SAMPLES]
    write(tmp_path / "run" / "a.csv", csv_text(rows, "label,real,pred\n"))
    write(tmp_path / "other" / "a.csv", csv_text(rows, "label,x,pred\n"))
    async with running(tmp_path, (120, 24)) as app:
        await app.sees("other 1.000", "run 1.000")
        await app.press("j", "j", "c")
        await app.sees("▸ label")
        await app.press("j", "enter", "enter", "enter")
        await app.sees("other 1.000", f"run {RANKS.count(1) / 40:.3f}")


def test_a_row_for_each_guess_gets_no_score_without_their_order(tmp_path, llmmob):
    rows = [(n // 9, n % 7, (n + slot) % 11, "") for n in range(40) for slot in range(5)]
    result = llmmob("eval", write(tmp_path / "a.csv", csv_text(rows)))
    assert (result.status, "seems to have 5 rows" in result.err) == (2, True)
    steady = [(user, truth, truth + user % 2, "") for user, truth, *_ in rows]
    assert llmmob("eval", write(tmp_path / "b.csv", csv_text(steady))).status == 0


def test_one_sample_a_user_in_rows_of_guesses_gets_no_score(tmp_path, llmmob):
    rows = [(n, 100 * n, 100 * n + slot, "") for n in range(20) for slot in range(10)]
    result = llmmob("eval", write(tmp_path / "a.csv", csv_text(rows)))
    assert (result.status, "seems to have 10 rows" in result.err) == (2, True)


def test_a_guess_that_is_the_truth_rounded_is_no_miss(tmp_path):
    guesses = ["1.2346e+05", "1.23456e+05", "6.5432e+05", "1.2e+05"]
    truths = [123456, 123456, 123456, 120000]
    rows = [(1, t, f"tensor([{g}, 1.7000e+01])", "") for t, g in zip(truths, guesses, strict=True)]
    run = open_run(write(tmp_path / "a.csv", csv_text(rows))).run
    assert run.rank.tolist() == [1, 0, 1]
    assert [(line, "rounded" in cause) for line, cause in left_out(run)] == [(2, True)]


def weak_routine(accuracy, users):
    """Each user makes the same six visits on five days, and a miss is a place at random."""
    rng = random.Random(1)
    truths = [(user, 6 * user + n % 6 % 5) for user in range(users) for n in range(30)]
    rows = [(u, t, t if rng.random() < accuracy else rng.randrange(500, 999)) for u, t in truths]
    return pd.DataFrame(rows, columns=["user_id", "ground_truth", "prediction"])


def test_a_unique_sample_id_says_that_rows_are_samples():
    frame = weak_routine(0, users=10)
    # One hit in five rows of each place is just what lists of five would have.
    frame.loc[frame.index % 30 < 6, "prediction"] = frame["ground_truth"]
    with pytest.raises(llmmob_tui.LlmmobError, match="seems to have 5 rows"):
        llmmob_tui.evaluate(frame.reset_index(names="id"))
    assert llmmob_tui.evaluate(frame.reset_index(names="sample_id"))["acc@1"].tolist() == [0.2]


def test_a_weak_run_on_a_routine_shows_by_hitting_a_place_twice():
    assert llmmob_tui.evaluate(weak_routine(0.12, users=20))["samples"].tolist() == [600]
