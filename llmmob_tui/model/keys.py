"""Compound keys as single numbers, so that they can be sorted and searched."""

import numpy as np

from llmmob_tui.model.columnar import Ints


def sample_keys(user: Ints, within_user: Ints) -> Ints:
    """One number for each (user, position). Negative where the user is unknown."""
    return (user.astype(np.int64) << 32) + within_user


def match_keys(keys: Ints, among: Ints) -> Ints:
    """The index in `among` of each key, or -1."""
    if not len(among):
        return np.full(len(keys), -1)
    order = np.argsort(among, kind="stable")
    nearest = order[np.minimum(among[order].searchsorted(keys), len(among) - 1)]
    return np.where((among[nearest] == keys) & (keys >= 0), nearest, -1)
