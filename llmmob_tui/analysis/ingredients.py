"""What a field or a baseline needs of a run, and how the user can supply what is missing."""

from collections.abc import Collection

from llmmob_tui.analysis.context import Context
from llmmob_tui.model.baselines import Ingredient
from llmmob_tui.model.run import Run


def lacking(
    needs: Collection[Ingredient],
    run: Run,
    context: Context | None,
    dataset_error: str | None,
    history_column: str | None,
) -> str | None:
    dataset = "the dataset" + (f": {dataset_error}" if dataset_error else "; name it with --data")
    if "dataset" in needs and not (context and context.origin == "dataset"):
        return dataset
    if "times" in needs and not (context and context.has_times):
        if context and context.origin == "dataset":
            return "the rows in the dataset's order, to tell which sample each is"
        if context:
            return f"the target's time, which the run's {context.origin} did not give"
        return f"the target's time, from a stored prompt or {dataset}"
    if "stays" in needs and not context and history_column:
        return f"earlier stays, but no column named {history_column!r} lists places of this run"
    if "stays" in needs and not context:
        return (
            f"earlier stays, from a stored prompt, a column (--columns history=NAME) or {dataset}"
        )
    if "users" in needs and (len(run.users) if run.has_users else len(run)) < 2:
        return "other users to count over"
    return None
