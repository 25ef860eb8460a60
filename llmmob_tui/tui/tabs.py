"""The tabs of a run, in the order of their keys."""

from enum import Enum


class Tab(Enum):
    OVERVIEW = "Overview"
    MISSES = "Misses"
    USERS = "Users"
    PLACES = "Places"
    COMPARE = "Compare"
