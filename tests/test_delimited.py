"""CSV files as jobs, people and spreadsheets leave them."""

import contextlib
import csv
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmmob_tui import LlmmobError
from llmmob_tui.reading import jobs
from llmmob_tui.reading.csv import delimited, small_files
from tests.support import HEADER, answers, csv_text, left_out, open_run, reasons, write

ROWS = [(1, 17, "[17, 3]", "Café, then\nhome"), (1, 3, "[4, 3]", 'A "habit"'), (1, 5, "[6]", "")]
ANSWERS = [("1", "17", ["17", "3"]), ("1", "3", ["4", "3"]), ("1", "5", ["6"])]
CLEAN = csv_text(ROWS)
BODY = CLEAN.removeprefix(HEADER)
FIRST = HEADER + '1,17,"[17, 3]",fine\n'


def read(tmp_path, content, name="01.csv", **options):
    return open_run(write(tmp_path / "run" / name, content).parent, **options).run


SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows code page": CLEAN.encode("cp1252"),
    "crlf": csv_text(ROWS, HEADER.replace("\n", "\r\n"), lineterminator="\r\n"),
    "cr": csv_text(ROWS, HEADER.replace("\n", "\r"), lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons": csv_text(ROWS, HEADER.replace(",", ";"), delimiter=";"),
    "tabs": csv_text(ROWS, HEADER.replace(",", "\t"), delimiter="\t"),
    "all quoted": csv_text(ROWS, quoting=csv.QUOTE_ALL),
    "title": "Results, second try\n\n" + CLEAN,
    "sep line": "sep=;\n" + csv_text(ROWS, HEADER.replace(",", ";"), delimiter=";"),
    "worded header": "User ID,Ground Truth,PREDICTION,Reason \n" + BODY,
    "empty rows": HEADER + "\n,,,\n" + BODY + " , , , \n\n",
    "no last line end": CLEAN.rstrip("\n"),
    "no header": BODY,
    "totals": CLEAN + "Total,25,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "pandas index": csv_text([(i, *row) for i, row in enumerate(ROWS)], "," + HEADER),
    "reversed": csv_text([row[::-1] for row in ROWS], "reason,prediction,ground_truth,user_id\n"),
    "spaces": HEADER.replace(",", ", ")
    + '1, 17, "[17, 3]", "Café, then\nhome"\n1, 3, "[4, 3]", "A ""habit"""\n1, 5, [6], \n',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_file_reads_as_the_clean_one(tmp_path, form):
    run = read(tmp_path, SAVED_AS[form])
    assert (answers(run), reasons(run)) == (ANSWERS, [row[3] for row in ROWS])
    assert run.complete
    assert not run.details.extras


def test_a_chinese_code_page_deep_in_an_english_file(tmp_path):
    text = csv_text(
        [(1, 1, 1, "plain words")] * 20_000 + [(1, "北京大学", "['北京大学']", "用户经常去")]
    )
    run = read(tmp_path, text.encode("gbk"))
    assert (answers(run)[-1], reasons(run)[-1]) == (("1", "北京大学", ["北京大学"]), "用户经常去")


@pytest.mark.parametrize("name", ["01.CSV", "01.tsv", "01.csv.gz"])
def test_file_names(tmp_path, name):
    content = gzip.compress(CLEAN.encode()) if name.endswith(".gz") else CLEAN
    assert answers(read(tmp_path, content, name)) == ANSWERS


def test_lines_count_breaks_inside_cells(tmp_path):
    write(tmp_path / "run" / "02.csv", CLEAN.replace("\n1,", "\n2,"))
    assert read(tmp_path, CLEAN).line.tolist() == [2, 4, 5] * 2


def test_letter_case_and_accents_do_not_tell_places_apart(tmp_path):
    run = read(tmp_path, csv_text([(1, "Città", "['CITTA\u0300']", ""), (1, "007", "[7]", "")]))
    assert run.rank.tolist() == [1, 0]


@pytest.mark.parametrize("tail", ["1,3", "1,3,4", '1,3,"[4, 3', "1,3,[4", "1,", '1,3,"'])
def test_a_row_cut_before_its_prediction_ends_is_left_out(tmp_path, tail):
    run = read(tmp_path, FIRST + tail)
    assert len(run) == 1
    assert left_out(run) == [(3, "the file ends in the middle of this row")]


@pytest.mark.parametrize("tail", ['"It was', '"Line\nand anoth', "It wa", '"Café'.encode()[:-1]])
def test_a_row_cut_in_its_reason_is_scored(tmp_path, tail):
    run = read(
        tmp_path,
        (FIRST + '1,3,"[4, 3]",').encode() + (tail if isinstance(tail, bytes) else tail.encode()),
    )
    assert (answers(run), run.complete) == (ANSWERS[:2], True)


def test_a_resumed_job_may_add_cells(tmp_path):
    run = read(tmp_path, FIRST + '1,3,"[4, 3]",why,0.8,success\n1,5,[6],why,0.3,success\n')
    assert (answers(run), reasons(run), run.complete) == (ANSWERS, ["fine", "why", "why"], True)


@pytest.mark.parametrize("row", ['9,1,3,"[4, 3]",why', "9,1,3,4,why"])
def test_a_row_whose_cells_shifted_is_not_misread(tmp_path, row):
    run = read(tmp_path, f"{FIRST}{row}\n")
    assert len(run) == 1
    assert "shifted" in left_out(run)[0][1]


def test_a_list_typed_without_quotes(tmp_path):
    assert answers(read(tmp_path, FIRST + "1,3,[4, 3],because, you see\n")) == ANSWERS[:2]


@pytest.mark.parametrize(
    "joint", ['"It wa1,5,"[6, 7]","ok, then"', '"It wa1,5,6,ok', "It wa1,5,6,ok"]
)
def test_a_row_written_over_the_end_of_a_cut_one_is_reported(tmp_path, joint):
    run = read(tmp_path, f'{FIRST}1,3,"[4, 3]",{joint}\n1,5,[6],fine\n')
    assert answers(run) == ANSWERS
    assert [line for line, _ in left_out(run)] == [3]


@pytest.mark.parametrize(
    "reason", ['"never closed', '"said "hi" there"', '5" tall', '"two\nlines, open']
)
@pytest.mark.parametrize("later", ["1,5,[6],plain\n", '1,5,"[6]","quoted"\n'])
def test_a_stray_quote_swallows_no_row(tmp_path, reason, later):
    run = read(tmp_path, f'{FIRST}1,3,"[4, 3]",{reason}\n{later * 3}')
    assert (answers(run), run.complete) == ([*ANSWERS, ANSWERS[2], ANSWERS[2]], True)


def test_two_stray_quotes_that_pair_up_are_reported(tmp_path):
    run = read(tmp_path, FIRST + '1,3,4,"oops\n1,5,6,plain\n1,7,8,ends"\n')
    assert "stray quote" in left_out(run)[0][1]


def test_a_stray_quote_in_a_prediction_costs_only_its_row(tmp_path):
    run = read(tmp_path, FIRST + '1,9,"[4, 3],"why"\n1,3,"[4, 3]",why\n')
    assert (answers(run), [line for line, _ in left_out(run)]) == (ANSWERS[:2], [3])


def test_a_quote_left_open_in_one_file_does_not_reach_the_next(tmp_path):
    """Joined, the two files are well-formed, and the second one's first row is inside a quote."""
    write(tmp_path / "run" / "02.csv", HEADER + 'Mr B,7,7,5 feet 2"\nMr B,8,8,fine\n')
    run = read(tmp_path, HEADER + '1,1,1,"open\n')
    assert [truth for _, truth, _ in answers(run)] == ["1", "7", "8"]


@pytest.mark.parametrize("row", ["1,3,[4, 3]", "1,3,(4,3)", "1,3,[4, 3],"])
def test_a_list_of_two_typed_without_quotes_or_a_reason(tmp_path, row):
    run = read(tmp_path, f"{FIRST}{row}\n")
    assert (answers(run), reasons(run), run.complete) == (ANSWERS[:2], ["fine", ""], True)


def test_a_few_wide_rows_do_not_widen_all_the_short_ones(tmp_path):
    header = HEADER.rstrip() + "".join(f",c{n}" for n in range(990)) + "\n"
    wide = "1,3,[3],r" + ",x" * 990 + "\n"
    assert len(read(tmp_path, header + wide + "1,3,[4],r\n" * 99).details.extras) == 990
    run = read(tmp_path, header + wide + "1,3,[4],r\n" * 49_999)
    assert (len(run), run.rank[0], len(run.details.extras), run.complete) == (50_000, 1, 196, True)
    assert any("past column 200" in problem.cause for problem in run.problems)


def test_a_long_cell_needs_no_change_to_the_csv_modules_limit(tmp_path):
    long = "word, word\n" * 20_000
    run = read(tmp_path, "Title\n" + csv_text([(1, 17, "[17, 3]", long), ROWS[1]]))
    assert (answers(run), reasons(run)[0], run.problems) == (ANSWERS[:2], long, ())
    assert csv.field_size_limit() == 131_072


def test_short_files_in_a_chinese_code_page_agree_on_a_place(tmp_path):
    places = ["北京大学", "家", "超市", "健身房", "酒店", "天安门"]
    for n, place in enumerate(places):
        write(tmp_path / f"{n}.csv", csv_text([(n, place, place, "As usual")]).encode("gbk"))
    write(tmp_path / "9.csv", csv_text((9, place, place, "") for place in places))
    assert len(open_run(tmp_path).run.places) == len(places)


def test_the_project_file_names_the_encoding_of_files_that_are_not_utf_8(tmp_path):
    write(tmp_path / "llmmob.toml", 'encoding = "cp1251"')
    write(tmp_path / "run" / "02.csv", csv_text([(2, "Москва", "x", "")]))
    run = read(tmp_path, csv_text([(1, "Москва", "x", "")]).encode("cp1251"))
    assert [truth for _, truth, _ in answers(run)] == ["Москва"] * 2


def test_headers_in_the_middle_after_cat(tmp_path):
    other_order = "ground_truth,user_id,reason,prediction\n5,1,why,[6]\n"
    run = read(tmp_path, FIRST + HEADER + '1,3,"[4, 3]",why\n' + other_order)
    assert (answers(run), run.complete) == (ANSWERS, True)


def test_column_order_and_extras_differ_between_files(tmp_path):
    write(tmp_path / "run" / "02.csv", "step,prediction,ground_truth,user_id\n7,[6],5,2\n")
    run = read(tmp_path, FIRST)
    assert answers(run) == [ANSWERS[0], ("2", "5", ["6"])]
    assert [run.details.extras["step"][row] for row in (0, 1)] == ["", "7"]


def test_a_file_without_a_header_takes_that_of_its_siblings(tmp_path):
    write(tmp_path / "run" / "02.csv", "5,[6],2\n")
    run = read(tmp_path, 'ground_truth,prediction,user_id\n17,"[17, 3]",1\n')
    assert answers(run) == [ANSWERS[0], ("2", "5", ["6"])]


def test_columns_can_be_mapped_by_name_or_number(tmp_path):
    named = read(
        tmp_path,
        "who,gold,model\n1,5,[6]\n",
        columns={"user": "who", "truth": "gold", "prediction": "model"},
    )
    numbered = read(tmp_path, "x,[6],5\n", columns={"truth": "3", "prediction": "2"})
    headed = read(tmp_path, "a,b,c\nx,[6],5\n", columns={"truth": "3", "prediction": "2"})
    assert answers(named) == answers(numbered) == answers(headed) == [ANSWERS[2]]


@pytest.mark.parametrize("truth", ["", "nan", "N/A", "#REF!", "None", "1.23457E+17", '"[1, 2]"'])
def test_a_row_without_a_true_place_is_left_out_and_keeps_its_position(tmp_path, truth):
    run = read(tmp_path, f"{FIRST}1,{truth},[1],why\n1,5,[6],why\n")
    assert [line for line, _ in left_out(run)] == [3]
    assert run.position.tolist() == [0, 2]


@pytest.mark.parametrize("content", ["", "user_id,prediction\n2,3\n", b"\x89PNG\r\n\x1a\n\0\0\xff"])
def test_one_bad_file_hides_no_other(tmp_path, content):
    write(tmp_path / "run" / "02.csv", content)
    run = read(tmp_path, CLEAN)
    assert answers(run) == ANSWERS
    assert [problem.file[-6:] for problem in run.problems if problem.left_out] == ["02.csv"]


def test_a_cut_archive_gives_the_rows_before_the_cut(tmp_path):
    packed = gzip.compress(csv_text((1, n, [n], f"reason {n * n}") for n in range(5000)).encode())
    run = read(tmp_path, packed[: len(packed) // 2], "01.csv.gz")
    assert 1000 < len(run) < 5000
    assert (run.rank == 1).all()
    assert not run.complete


def test_a_large_file_is_read_in_blocks_with_true_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "BLOCK_SIZE", 100)
    run = read(tmp_path, HEADER + BODY * 100 + '1,3,"[4, 3]","stray\n' + BODY)
    assert answers(run) == [*ANSWERS * 100, ANSWERS[1], *ANSWERS]
    assert run.line[-1] == 406


def test_large_shards_keep_their_order_and_lines(tmp_path, monkeypatch):
    for user in range(5):
        rows = [(user, n, [n], "a\nb") for n in range(50)]
        write(tmp_path / f"{user}.csv", csv_text(rows) + f'{user},3,"[4, 3]","cut')
    expected = everything_in(tmp_path)
    monkeypatch.setattr(jobs, "BLOCK_SIZE", 100)
    assert everything_in(tmp_path) == expected
    assert [problem.line for problem in expected[3]] == [102] * 5


def test_small_files_whose_headers_differ_in_length(tmp_path):
    headers = [HEADER, "uid,truth,pred,reason\n", HEADER, HEADER.replace("reason", "explanation")]
    for number, header in enumerate(headers * 2):
        write(tmp_path / f"{number}.csv", csv_text([(number, 5, [5, number], "r")], header))
    write(tmp_path / "8.csv", "uid,truth,pred\n8,5,5\n")
    expected = [(str(number), "5", ["5", str(number)]) for number in range(8)]
    assert answers(open_run(tmp_path).run) == [*expected, ("8", "5", ["5"])]


def everything_in(folder):
    with contextlib.suppress(LlmmobError):
        run = open_run(folder).run
        return answers(run), reasons(run), run.line.tolist(), run.problems
    return None


TEXT = st.lists(st.sampled_from([*'ab1 ,"\n\ré[]', "\r\n", "1,2,3", "prediction"]), max_size=5).map(
    "".join
)
ROW = st.tuples(
    st.sampled_from(["1", "2", ""]),
    st.sampled_from(["1", "a", ""]) | TEXT,
    st.just("[1, 2]") | TEXT,
    TEXT,
)
EDITS = st.lists(
    st.tuples(st.integers(0, 200), st.sampled_from(['"', ",", "\n", "\r", ""])), max_size=2
)


@given(st.lists(st.tuples(st.lists(ROW, max_size=4), EDITS), min_size=1, max_size=3))
def test_the_fast_and_the_careful_reader_agree(tmp_path_factory, monkeypatch, files):
    folder = tmp_path_factory.mktemp("run")
    for number, (rows, edits) in enumerate(files):
        body = csv_text(rows, "")
        for at, new in edits:
            body = body[:at] + new + body[at + 1 :]
        write(folder / f"{number}.csv", HEADER + body)
    fast = everything_in(folder)
    with monkeypatch.context() as patch:
        for module in (delimited, small_files):
            patch.setattr(module, "index_cells", lambda *_: None)
        assert everything_in(folder) == fast


@given(
    st.sampled_from(["a.csv", "a.jsonl", "a.json", "a.csv.gz", "a.parquet"]),
    st.sampled_from([b"", HEADER.encode(), b'{"true": 1, "prediction": ', CLEAN.encode("utf-16")]),
    st.binary(max_size=40) | TEXT.map(str.encode),
)
def test_no_bytes_give_a_traceback(tmp_path_factory, llmmob, name, start, rest):
    result = llmmob("check", write(tmp_path_factory.mktemp("run") / name, start + rest))
    assert result.status in (0, 1, 2)
    assert result.status < 2 or result.err.count("\n") == 1


NAMED = "card_id,prediction,ground_truth,reason\nA,\"['Tower']\",Tower,r\n"


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "1,Tower,Tower,a\n0,1,Arena,Arena,c\n",
        "," + HEADER + "0,1,17,17,a\n1,44,44,home\n",
        NAMED + "B,\"['Tower']\",TowB,\"['Tower']\",Tower,r\n",
        NAMED + "B,\"['Tower']\",3,Tower,r\n",
    ],
)
def test_cells_that_do_not_look_like_their_column_have_shifted(tmp_path, content):
    run = read(tmp_path, content)
    assert (run.rank.tolist(), "shifted" in left_out(run)[0][1]) == ([1], True)


@pytest.mark.parametrize(
    "row",
    [
        "1,6,6,b,success,1.2,True",
        '1,6,6,"History:\n(9,0,30,5)"',
        '1,6,6,"Seen:\n09:00,Monday,30,5"',
    ],
)
def test_what_only_resembles_a_second_row_is_no_fault(tmp_path, row):
    run = read(tmp_path, f"{FIRST}{row}\n")
    assert (len(run), run.complete) == (2, True)


def test_a_row_cut_in_the_middle_of_a_file_keeps_its_position(tmp_path):
    assert read(tmp_path, FIRST + "1,2\n1,3,3,a\n").position.tolist() == [0, 2]


def test_column_names_and_numbers_mix(tmp_path):
    run = read(tmp_path, "who,gold,prediction\n1,5,[6]\n", columns={"truth": "gold", "user": "1"})
    assert answers(run) == [ANSWERS[2]]
