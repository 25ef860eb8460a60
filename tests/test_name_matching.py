import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmmob_tui.analysis.name_matching import NameMatcher

PLACES = [
    *("Arena", "Duomo", "Casa Giulietta", "Tomba Giulietta", "Torre Lamberti", "Castelvecchio"),
    *("San Zeno", "Santa Anastasia", "Santa Maria", "Teatro Romano", "Verona Tour", "Café Noir"),
    *("Terminal", "Gate 12", "Henry II", "Hall A", "Francesco", "17", "北京大学东门"),
]
SPELLINGS = {
    "Duomo di Verona": "Duomo",
    "Arena di Verona": "Arena",
    "Verona Arena": "Arena",
    "Arena (Verona)": "Arena",
    "The Arena": "Arena",
    "Arenna": "Arena",
    "Casa di Giulietta": "Casa Giulietta",
    "casa_giuletta": "Casa Giulietta",
    "Torre dei Lamberti, Verona": "Torre Lamberti",
    "Castel Vecchio": "Castelvecchio",
    "Basilica di San Zeno": "San Zeno",
    "St. Zeno's Church": "San Zeno",
    "Sant'Anastasia": "Santa Anastasia",
    "Teatro Romnao": "Teatro Romano",
    "Cafe Noir": "Café Noir",
    "Gate12": "Gate 12",
}
OTHER_PLACES = [
    *("Piazza Duomo", "Piazza del Duomo", "Museo del Duomo", "Duomo di Milano", "Arena Parking"),
    *("Ponte di Castelvecchio", "Casa di Romeo", "Giulietta", "San Giorgio", "Santa Marta"),
    *("Santa Maria Antica", "Teatro Nuovo", "Museo Romano", "Verona", "Ponte Pietra"),
    *("Terminal E", "Gate 13", "Gate 1 2", "Henry III", "Hall B", "Francesca", "-17", "171"),
    *("北京大学西门", "Arena, Duomo", "Basilica", ",", "di"),
]


def matcher(places, guesses):
    return NameMatcher([(place, place) for place in places], guesses)


VERONA = matcher(PLACES, dict.fromkeys([*SPELLINGS, *OTHER_PLACES], 1))


@pytest.mark.parametrize(("guess", "place"), SPELLINGS.items())
def test_another_spelling_finds_its_place(guess, place):
    assert VERONA.suggest(guess) == place


@pytest.mark.parametrize("guess", OTHER_PLACES)
def test_another_place_with_a_similar_name_gets_no_suggestion(guess):
    assert VERONA.suggest(guess) is None


def test_a_name_that_fits_two_places_gets_no_suggestion():
    assert matcher(["Old-Bridge", "Old Bridge"], {}).suggest("The Old Bridge") is None


def test_a_region_is_learnt_from_one_place_only_if_no_other_is_as_common():
    guesses = {"Cathedral of Avila": 9, "Cathedral of Burgos": 1, "Cathedral Square": 20}
    found = matcher(["Cathedral"], guesses)
    assert [found.suggest(guess) for guess in guesses] == ["Cathedral", None, None]
    tied = matcher(["Cathedral"], dict.fromkeys(guesses, 1))
    assert [tied.suggest(guess) for guess in guesses] == [None] * 3


@given(st.text(max_size=30))
def test_any_text_gets_a_known_place_or_none(guess):
    assert matcher(PLACES, {guess: 1}).suggest(guess) in (None, *PLACES)
