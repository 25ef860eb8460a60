"""Which stays of a period LLM-Mob asks about."""

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask

_CONTEXT_DAYS, _FEWEST_RECENT_STAYS = 7, 3


def asked_stays(user: Ints, day: Ints) -> tuple[Mask, Ints, Ints]:
    """Also each user's first stay, and the first of the week before. In order of user and day."""
    first = user.searchsorted(user)
    days_by_user = user * np.int64(day.max(initial=0) + 2 * _CONTEXT_DAYS) + day
    week_start = days_by_user.searchsorted(days_by_user - _CONTEXT_DAYS)
    has_context = np.arange(len(user)) - week_start >= _FEWEST_RECENT_STAYS
    return (day >= day[first] + _CONTEXT_DAYS) & has_context, first, week_start
