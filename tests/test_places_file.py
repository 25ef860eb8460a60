import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import haversine_distances

import llmmob_tui
from llmmob_tui.model.gazetteer import EARTH_RADIUS_KM, great_circle_km
from llmmob_tui.model.problems import LlmmobError
from tests.support import HEADER, SHARED, open_run, write

# On one meridian, so that a degree is a known distance.
DEGREE = math.pi / 180 * EARTH_RADIUS_KM
RUN = HEADER + "1,1,[1],a\n1,2,[1],b\n2,3,[1],c\n2,3,[9],d\n2,2,[],e\n"
KM = [0, DEGREE / 10, DEGREE / 2, None, None]
PLACES = (
    "location_id,name,category,latitude,longitude\n"
    "1,Arena,Monument,45.0,11.5\n2,Duomo,Church,45.1,11.5\n3,San Zeno,Church,45.5,11.5\n"
)


@pytest.fixture
def placed(tmp_path):
    def open_with(content, name="places.csv", run=RUN):
        places = write(tmp_path / name, content) if content else tmp_path / name
        return open_run(write(tmp_path / "run" / "01.csv", run).parent, places=places).run

    return open_with


def km(run):
    return pytest.approx([None if math.isnan(d) else d for d in run.measures["km"].tolist()])


def remarks(run):
    assert run.complete
    return [(problem.line, problem.cause) for problem in run.problems]


degrees = st.tuples(st.floats(-90, 90), st.floats(-180, 180))


@given(degrees, degrees)
def test_distances_equal_scikit_learns(a, b):
    reference = haversine_distances(np.radians([a, b]))[0, 1] * EARTH_RADIUS_KM
    ours = great_circle_km(np.array([a]), np.array([b]))[0]
    assert ours == pytest.approx(reference, abs=1e-3) or math.isnan(reference)


@pytest.mark.parametrize(
    "content",
    [
        PLACES,
        "\ufeff" + PLACES.upper().replace("\n", "\r\n"),
        "My places\n\n" + PLACES + ",,,,\n\n",
        PLACES.replace("45.1", "４５．１"),
        PLACES.replace(",", ";").replace(".", ","),
        "Lng\tLat\tPOI\n11.5\t45.5\t3.0\n11.5\t45.1\t2.0\n11.5\t45.0\t1.0\n",
        'venueId,Lat (deg),Longitude (deg)\n1,45° N,"11,5 E"\n2,45°06\'N,11.5\n3,+45.5,11.5°\n',
        "site,lat,lon,lat_scaled,lon_scaled\n1,45,11.5,-1,0\n2,45.1,11.5,0,0\n3,45.5,11.5,1,0\n",
        "ort,lat,lon\n1,45,11.5\n2,45.1,11.5\n3,45.5,11.5\n",
        "id,lat,lon\n1,45,11.5\n2,45.1,11.5\n3,45.5,11.5\n3,45.50001,11.5\n2,,\n",
        ",place_id,lat,lon\n0,3,45.5,11.5\n1,1,45,11.5\n2,2,45.1,11.5\n3,7,46,11.5\n",
        "id,user_id,location_id,lat,lon\n1,2,3,45.5,11.5\n2,3,1,45,11.5\n3,1,2,45.1,11.5\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_distances(placed, content):
    run = placed(content)
    assert (km(run), remarks(run)) == (KM, [])


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "json"])
def test_other_formats_give_the_same_distances(placed, tmp_path, suffix):
    frame, path = pd.read_csv(write(tmp_path / "p.csv", PLACES)), tmp_path / f"places.{suffix}"
    if suffix == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_json(path, orient="records", lines=suffix == "jsonl")
    assert km(placed(None, path.name)) == KM


def test_names_can_be_the_key(placed):
    run = HEADER + "1,duomo,['Arena'],a\n1,San Zeno,['Arena'],b\n"
    assert km(placed(PLACES, run=run)) == KM[1:3]


def test_a_row_of_data_is_never_taken_for_a_header(placed):
    assert km(placed(PLACES.replace("Duomo,Church", "Name,Category"))) == KM


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (["-1,0.2", "0.3,1", "1,-0.5"], "are not degrees"),
        (["0.7106,-1.2915", "0.7113,-1.2909", "0.712,-1.29"], "are not degrees"),
        (["-1.7,2.2", "0.3,1.4", "2.5,-0.5"], "are not degrees"),
        (["5033000,656000", "5034000,656500", "5035000,657000"], "are not degrees"),
        (["116.3,39.9", "116.4,39.9", "116.5,40"], "seem swapped"),
        (["-74.0,40.7", "-73.9,40.8", "-73.8,40.6"], "seem swapped"),
        (["11.5E,45N", "11.6E,45N", "11.7E,45N"], "hold no coordinates"),
        ([",", "0,0", "n/a,n/a"], "hold no coordinates"),
    ],
)
def test_columns_that_are_not_degrees_give_no_distance(placed, points, cause):
    rows = [f"{number},{point}" for number, point in enumerate(points, 1)]
    with pytest.raises(LlmmobError, match=f"places.csv: lat and lon {cause}"):
        placed("\n".join(["id,lat,lon", *rows, ""]))
    run = placed("".join(f"{row},name\n" for row in ["id,lat,lon", *rows]))
    assert run.measures == {}
    assert cause in remarks(run)[0][1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,,", "place '3' has no coordinates"),
        ("3,0,0", "place '3' has no coordinates"),
        ("3,45.500.000,11.5", "place '3' has no coordinates"),
        ("3,-999,-999", "off the map"),
        ("3,11.5,45.5", "seem swapped"),
        ("3,45.5,-11.5", "wrongly signed"),
        ("3,45,5,11,5", "has 5 cells and the header has 3"),
        ("3,45.5,11.5\n3,45.2,11.5", "other coordinates above"),
    ],
)
def test_a_doubtful_place_gets_no_distance(placed, row, cause):
    run = placed(f"id,lat,lon\n1,45,11.5\n2,45.1,11.5\n4,45.2,11.4\n{row}\n")
    ((line, said),) = remarks(run)
    assert km(run) == [*KM[:2], None, None, None]
    assert line == 5 + row.count("\n")
    assert cause in said


def test_a_place_that_is_truly_far_away_keeps_its_distance(placed):
    run = placed("id,lat,lon\n1,45,11.5\n2,45.1,11.5\n4,45.2,11.4\n3,-35,11.5\n")
    assert run.measures["km"][2] == pytest.approx(80 * DEGREE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file of places"),
        ("id,lat,lon\n", "has no rows"),
        ("id,x,y\n1,2,3\n", "has no column name, category, or latitude and longitude"),
        ("1,45,11.5\n2,45.1,11.5\n", "has no column name"),
        ("id,lat\n1,45\n", "has lat but no column longitude"),
        ("id,lat,lon\n7,45,11\n8,46,11\n", "no column holds the run's true places, such as '1'"),
        (",venue,lat,lon\n0,a,45,11\n1,b,46,11\n2,c,47,11\n", "only its row numbers"),
        ("poi_id,place_id,lat,lon\n1,2,45,11\n2,1,46,11\n3,3,47,11\n", "both hold true places"),
        ("id,lat,latitude,lon\n1,45,46,11\n2,45,46,12\n", "disagree"),
        ("id,lat,lon\n1,45,0,11,5\n2,45,1,11,5\n", "has 5 cells and the header has 3"),
        (b"\x89PNG\0\0\x01\x02", "places.csv"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(placed, content, cause):
    with pytest.raises(LlmmobError, match=cause):
        placed(content)


def test_names_and_categories_are_fields(llmmob, tmp_path):
    given = write(tmp_path / "run.csv", RUN), "--places", write(tmp_path / "places.csv", PLACES)
    groups = llmmob("eval", *given, "--by", "category", "--format", "json").json
    assert [(row["category"], row["samples"]) for row in groups] == [("Church", 4), ("Monument", 1)]
    found = llmmob("misses", *given, "--where", 'truth_name:"san zeno" km:>50', "--format", "json")
    assert [(row["reason"], row["guess_name"]) for row in found.json] == [("c", "Arena")]
    assert "3 (San Zeno)  1 (Arena)" in llmmob("places", *given, "--confusions").out
    assert re.search(r"3 \(San Zeno\) +– +1 \(Arena\)", llmmob("misses", *given).out)
    assert llmmob("places", *given, "--format", "json").json[0]["name"] == "Arena"


def test_a_field_says_what_the_file_lacks(llmmob, tmp_path):
    run, places = write(tmp_path / "run.csv", RUN), write(tmp_path / "p.csv", "id,name\n1,Arena\n")
    assert "with --places" in llmmob("eval", run, "--by", "km").err
    assert "categories in" in llmmob("eval", run, "--by", "category", "--places", places).err


def test_a_group_without_distances_is_null_in_json_and_empty_in_csv(llmmob, tmp_path):
    run = write(tmp_path / "run.csv", RUN + "3,1,[9],f\n")
    given = "users", run, "--places", write(tmp_path / "places.csv", PLACES), "--format"
    rows = json.loads(llmmob(*given, "json").out, parse_constant=pytest.fail)
    assert {row["user"]: row["metrics"]["km"] for row in rows} == pytest.approx(
        {"1": DEGREE / 20, "2": DEGREE / 2, "3": None}
    )
    assert {row["user"]: row["km_samples"] for row in rows} == {"1": 2, "2": 1, "3": 0}
    assert "nan" not in llmmob(*given, "csv").out


def test_distances_are_compared_on_the_samples_that_have_one_in_both_runs(tmp_path):
    places = write(tmp_path / "places.csv", PLACES)
    a = write(tmp_path / "runs" / "a" / "01.csv", RUN).parent
    other = HEADER + "1,1,[2],a\n1,2,[9],b\n2,3,[3],c\n2,3,[3],d\n2,2,[2],e\n"
    b = write(tmp_path / "runs" / "b" / "01.csv", other).parent
    compared = llmmob_tui.compare(a, b, places=places).iloc[0]
    cell = llmmob_tui.table(a.parent, metrics="km", against="level1=a", places=places).iloc[1]
    assert compared["km_samples"] == 2
    assert compared["km_difference"] == pytest.approx((DEGREE / 10 - DEGREE / 2) / 2)
    assert cell["against_km_difference"] == pytest.approx(compared["km_difference"])


@pytest.mark.usefixtures("expected")
def test_the_distances_of_a_published_run():
    run, places = SHARED / "llm-mob/results/fsq/top1", SHARED / "fsq_places.csv"
    found = llmmob_tui.evaluate(run, places=places).loc[0, ["km", "km_median", "km_samples"]]
    assert found.tolist() == pytest.approx([3.611, 0.591, 10_444], abs=5e-4)


def test_the_project_file_names_a_places_file_beside_it(tmp_path):
    write(tmp_path / "about" / "places.csv", PLACES)
    write(tmp_path / "llmmob.toml", 'places = "about/places.csv"\n')
    assert km(open_run(write(tmp_path / "run" / "01.csv", RUN).parent).run) == KM
