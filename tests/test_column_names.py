"""Columns as other scripts name and divide them. All data here is synthetic."""

import json
import random

import pytest

from tests.support import answers, csv_text, open_run, write


def guesses(tmp_path, header, *rows, **options):
    run = open_run(write(tmp_path / "a.csv", csv_text(rows, header + "\n")), **options).run
    assert run.problems == ()
    return [own for _, _, own in answers(run)]


@pytest.mark.parametrize(
    ("truth", "prediction"),
    [
        ("true_next_poi", "predictedNextPOI"),
        ("gt_loc", "pred_locs"),
        ("Target POI ID", "top_5_pois"),
        ("ground_truth_id", "prediction_ids"),
    ],
)
def test_a_name_put_together_from_words(tmp_path, truth, prediction):
    rows = [{"target_time": 3, "prediction_id": 3, truth: 17, prediction: [3, 17]}] * 2
    write(tmp_path / "run" / "a.json", json.dumps(rows))
    assert open_run(tmp_path).run.rank.tolist() == [2, 2]


@pytest.mark.parametrize("names", ["pred_2,pred_1,pred_3", "Top 1,Top 0,Top 2"])
def test_one_guess_to_a_column(tmp_path, names):
    rows = [(1, "2.0", 1, 3), ("Zoo", 'The "Bar", East', "Zoo", ""), (1, "", 1, 3), (1, "", "", "")]
    found = guesses(tmp_path, f"label,{names}", *rows)
    assert found == [["1", "2", "3"], ["Zoo", 'The "Bar", East'], ["1", None, "3"], []]


def test_a_list_beside_its_first_guess_is_the_answer(tmp_path):
    rows = [(1, 17, [17, 3], 1), (1, 4, "", 0), (1, "", [], 0)]
    header = "label,pred,top5_predictions,top1"
    assert guesses(tmp_path, header, *rows) == [["17", "3"], ["4"], []]
    assert guesses(tmp_path, header, *rows, columns={"prediction": "pred"})[0] == ["17"]


@pytest.mark.parametrize("files", [1, 4])
@pytest.mark.parametrize(("apart", "length"), [(1, 2), (20, 1)])
def test_a_list_beside_a_guess_is_the_answer_in_all_rows_or_in_none(tmp_path, files, apart, length):
    rows = [(n, n + 1, [n + 1 + (n < apart), n]) for n in range(100)]
    for n in range(files):
        own = rows[n * 100 // files : (n + 1) * 100 // files]
        write(tmp_path / f"part{n}.csv", csv_text(own, "true,pred,recommendations\n").rstrip())
    assert open_run(tmp_path).run.length.tolist() == [length] * 100


@pytest.mark.parametrize(
    ("names", "row", "answer"),
    [
        ("pred,recommendations", ([17, 3], [17, 4, 3]), ["17", "3"]),
        ("pred,pred_1,pred_2,pred_3", (17, 17, 17, 3), ["17"]),
    ],
)
def test_another_ranking_or_votes_are_not_the_answer(tmp_path, names, row, answer):
    assert guesses(tmp_path, f"label,{names}", (3, *row)) == [answer]


def test_a_list_of_grid_cells_beside_its_first_is_the_answer(tmp_path):
    row = ((3, 4), (12, 40), [(12, 40), (5, 6), (3, 4)])
    path = write(tmp_path / "a.csv", csv_text([row], "true,pred,top3_predictions\n"))
    assert open_run(path).run.rank.tolist() == [3]


@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("prediction,recommendations", (17, [17, 3])),
        ("prediction,pred_1,pred_2", (17, 17, 3)),
        ("top1,top2", (17, [17, 3])),
    ],
)
def test_the_whole_list_counts_wherever_it_stands_beside_its_first_guess(tmp_path, names, row):
    assert guesses(tmp_path, f"label,{names}", (3, *row)) == [["17", "3"]]


@pytest.mark.parametrize("name", ["traveler_id", "Taxi ID", "user_ids"])
def test_further_words_for_a_user(tmp_path, name):
    run = open_run(write(tmp_path / "a.csv", f"{name},true,pred\n7,1,1\n8,1,2\n")).run
    assert run.users.array.to_pylist() == ["7", "8"]


def paired(tmp_path, llmmob, name, arrange):
    """Two runs of 3 users, of which the first lacks sample 10 and the second sample 70."""
    rng = random.Random(0)
    samples = [(n, n // 30, rng.randrange(5), n % 5) for n in range(90)]
    for lacking in (10, 70):
        rows = arrange([row for row in samples if row[0] != lacking], rng)
        write(tmp_path / f"{lacking}.csv", csv_text(rows, f"{name},user,true,pred\n"))
    result = llmmob("compare", tmp_path / "10.csv", tmp_path / "70.csv", "--format", "json")
    return result.status or (result.json[0]["paired"], result.json[0]["metrics"]["acc@1"])


def shuffled(rows, rng):
    return rng.sample(rows, len(rows))


def renumbered(rows, rng):
    return [(n, *row[1:]) for n, row in enumerate(rows)]


@pytest.mark.parametrize("name", ["idx", "Index", "sample_idx", "example_idx", "qid", "Sample No"])
def test_a_samples_number_pairs_runs_unless_it_counts_rows(tmp_path, llmmob, name):
    count, scores = paired(tmp_path, llmmob, name, shuffled)
    assert (count, scores["difference"]) == (88, 0)
    assert paired(tmp_path, llmmob, name, renumbered) == paired(tmp_path, llmmob, "x", renumbered)


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_the_unnamed_index_of_pandas_is_no_samples_number(tmp_path, llmmob, name):
    assert paired(tmp_path, llmmob, name, shuffled) == paired(tmp_path, llmmob, "x", shuffled)


def test_a_table_of_truths_is_not_joined_by_a_number_of_another_name(tmp_path, llmmob):
    table = write(tmp_path / "truths.csv", "id,true\n1,5\n2,6\n")
    result = llmmob("eval", write(tmp_path / "a.csv", "idx,pred\n0,5\n1,6\n"), "--truth", table)
    assert (result.status, "--columns sample=NAME" in result.err) == (2, True)


def test_a_reply_that_repeats_its_prompt(tmp_path):
    prompt = 'Answer as {"prediction": [1, 2]}: '
    rows = [(1, prompt, prompt + "17, 3"), (1, prompt, prompt), (1, prompt, "Answer: 4" + " " * 40)]
    assert guesses(tmp_path, "label,prompt,output", *rows) == [["17", "3"], [], ["4"]]


@pytest.mark.parametrize(
    "save",
    [
        json.dumps,
        *(lambda rows, end=end: end.join(map(json.dumps, rows)) for end in ("\n", ",\n", "")),
    ],
)
def test_settings_above_the_samples_and_scores_below_them_are_no_lost_samples(tmp_path, save):
    rows = [{"model": "m"}, *({"true": n, "pred": [1]} for n in (1, 2)), {"acc@1": 0.5}]
    run = open_run(write(tmp_path / "a.json", save(rows))).run
    assert (run.rank.tolist(), len(run.problems), run.complete) == ([1, 0], 2, True)


def test_a_first_guess_is_not_suggested_as_the_truth(tmp_path, llmmob):
    rows = [(n, n + 1, [n + 1, n if n % 2 else 0]) for n in range(1, 9)]
    path = write(tmp_path / "a.csv", csv_text(rows, "real,first_guess,picks\n"))
    assert "--columns truth=real,prediction=picks" in llmmob("eval", path).err


def test_the_user_of_a_chat_is_the_prompt(tmp_path):
    rows = [(f"Stay {n}. " + "Where next? " * 20, 7, n, [n]) for n in range(5)]
    write(tmp_path / "a.csv", csv_text(rows, "user,uid,truth,prediction\n"))
    run = open_run(tmp_path).run
    assert (run.has_users, run.details.texts["prompt"][4]) == (False, rows[4][0])
    assert open_run(tmp_path, columns={"user": "uid"}).run.users[0] == "7"


def test_a_persona_is_a_user(tmp_path):
    rows = [(f"Person {n % 2}. " + "Likes tea. " * 20, n, [n]) for n in range(6)]
    write(tmp_path / "a.csv", csv_text(rows, "user,truth,prediction\n"))
    assert len(open_run(tmp_path).run.users) == 2
