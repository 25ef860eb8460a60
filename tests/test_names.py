from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from llmmob_tui.output.names import shortened

GRID = [
    "results/{}/{}/{}".format(*parts)
    for parts in product(
        ("middle", "penultimate"),
        ("qwen2.5_7b", "qwen2.5_14b", "deepseek-coder_33b", "mistral_7b"),
        ("base_version", "with_geom", "with_geom_time"),
    )
]


@pytest.mark.parametrize("width", [31, 36, 44])
def test_the_runs_of_a_grid_stay_apart(width):
    names = [shortened(name, GRID, width) for name in GRID]
    assert len(set(names)) == len(GRID)
    assert max(map(len, names)) <= width


def test_what_all_share_goes_first():
    names = [f"experiments/{model}/final_prompt_with_geometry" for model in ("gpt", "llama")]
    assert [shortened(name, names, 20) for name in names] == [
        "…gpt…with_geometry",
        "…llama…with_geometry",
    ]


@given(st.lists(st.text("ab/_ 東", max_size=30), min_size=1, max_size=5), st.integers(4, 20))
def test_a_name_fits_and_a_short_one_is_whole(names, width):
    short = shortened(names[0], names, width)
    assert cell_len(short) <= width
    assert short == names[0] or cell_len(names[0]) > width
