"""What a learner has learnt, as plain values for pickling: tuples, dicts, numbers and arrays. This is format 3.

Format 2, of release 0.3.0, did not say whether the state is the method's own, or the rounds kept for refitting.
Format 1, of release 0.2.0, was that release's private objects as they stood. They load as `Outdated`, to convert.
"""

import copy
import sys
from types import ModuleType
from typing import Any, Self

from mmviz.confidence.numerics.short_cuts import Checkpoint
from mmviz.confidence.plumbing.learner import Learner, has_incremental_steps, has_kernel
from mmviz.confidence.plumbing.overrides import no_override_since
from mmviz.confidence.summary import Ridge, Summary

FORMAT = 3
FORMAT_1_CLASSES = {
    "_learners": ["LinearLearner", "CMMLearner", "RefittingLearner"],
    "_live": ["LiveSet", "OutdatedFactors"],
    "_observations": ["Observations", "Ridge"],
    "_stream": ["Stream"],
}


def pack(learner: Learner) -> dict[str, Any]:
    """Return what the learner has learnt, for `unpack`. The learner and its method are left as they are.

    "earlier" is the checkpoint of CMM's short cut. "uses_own_form" is true if the state comes from the method's own
    `start` and `update`, and false if it is the rounds that were kept for refitting.
    """
    return {
        "summary": _plain(learner.summary, learner.summary),
        "state": _plain(learner.state, _blank_state(learner)),
        "earlier": tuple(learner.checkpoint) if learner.checkpoint else None,
        "uses_own_form": learner.incremental is learner.method,
    }


def unpack(learner: Learner, saved: Any) -> None:
    """Give a new `learner` what `pack`, or an earlier format, saved."""
    if isinstance(saved, Outdated):
        return _convert(learner, vars(saved))
    # Only the steps that made a state can continue it, even if a new learner would now refit this method.
    uses_own_form = saved.get("uses_own_form", _ran_incrementally_in_format_2(learner.method))
    if uses_own_form:
        learner.incremental = learner.method
    learner.summary = _rebuilt(learner.summary, saved["summary"])
    learner.state = _rebuilt(_blank_state(learner), saved["state"])
    learner.checkpoint = Checkpoint(*saved["earlier"]) if saved["earlier"] else None


def _blank_state(learner: Learner) -> Any:
    """Return the state before any round. It comes from a copy, because a user's `start` may reset her method."""
    return copy.deepcopy(learner.incremental).start(learner.summary.dimension, ())


def _ran_incrementally_in_format_2(method: Any) -> bool:
    """Return whether 0.3.0 ran this method by its steps. It then kept no rounds for a `fit` to take over."""
    return has_incremental_steps(method) and no_override_since(method, "start", "fit") and not has_kernel(method)


def _is_built_in_state(blank: Any) -> bool:
    """Return whether this state is one of mmviz's named tuples. A user's state is saved as it is."""
    return hasattr(blank, "_fields") and type(blank).__module__.startswith("mmviz.")


def _plain(value: Any, blank: Any) -> Any:
    """Return `value` without mmviz's classes. `blank`, the state before any round, shows where those are."""
    if isinstance(blank, Summary):
        inherited = {alpha: tuple(ridge) for alpha, ridge in value._inherited_ridges.items()}
        requested = {alpha: tuple(ridge) for alpha, ridge in value._requested_ridges.items()}
        return value.count, value._rows, inherited, requested
    return tuple(map(_plain, value, blank)) if _is_built_in_state(blank) else value


def _rebuilt(blank: Any, plain: Any) -> Any:
    """Undo `_plain`, taking the classes from `blank`, the state before any round."""
    if isinstance(blank, Summary):
        count, rows, inherited, requested = plain
        return Summary(
            count,
            _blocks=(rows,),
            _height=len(rows),
            _negligible=blank._negligible,
            _inherited_ridges={alpha: Ridge(*ridge) for alpha, ridge in inherited.items()},
            _requested_ridges={alpha: Ridge(*ridge) for alpha, ridge in requested.items()},
        )
    return type(blank)(*map(_rebuilt, blank, plain)) if _is_built_in_state(blank) else plain


class Outdated(tuple[Any, ...]):
    """Stands for any private class of format 1, so that a pickle of that format can be loaded and then converted.

    An old named tuple's fields become the items of this tuple, and any other object's attributes stay attributes.
    """

    _exact = None  # an agent that was saved between select and update refers to this method

    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


def _convert(learner: Learner, old: dict[str, Any]) -> None:
    """Give a new `learner` what the attributes of a learner of format 1 say that it had learnt."""
    if "stream" not in old:  # a method that was refitted kept its rounds
        return learner.extend(old["_features"], old["_rewards"])
    stream = old["stream"]
    rows = stream._rows[: stream._used]
    learner.summary = _rebuilt(learner.summary, (stream.count, rows, stream._ridges, {}))
    if isinstance(learner.state, Summary):  # a prior's state has changed its form, but follows from the rows
        learner.state = learner.incremental.update(learner.state, rows[:, :-1], rows[:, -1])
    else:
        learner.state = _rebuilt(learner.state, old["_state"])


def _register_format_1_modules() -> None:
    """Let a pickle of format 1 import its private classes, all of which load as `Outdated`."""
    for name, classes in FORMAT_1_CLASSES.items():
        stand_in = ModuleType(f"mmviz.confidence.{name}")
        vars(stand_in).update(dict.fromkeys(classes, Outdated))
        sys.modules[stand_in.__name__] = stand_in


_register_format_1_modules()
