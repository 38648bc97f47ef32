"""What a learner has learnt, as plain values for pickling: tuples, dicts, numbers and arrays. This is format 3.

Format 2, of release 0.3.0, did not say whether the state is that of the method's own incremental form.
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


def pack(learner: Learner) -> dict[str, Any]:
    """Return what the learner has learnt, for `unpack`. The learner and its method are left as they are."""
    return {
        "summary": _plain(learner.summary, learner.summary),
        "state": _plain(learner.state, _blank_state(learner)),
        "earlier": learner.checkpoint and tuple(learner.checkpoint),
        "uses_own_form": learner.incremental is learner.method,
    }


def unpack(learner: Learner, saved: Any) -> None:
    """Give a new `learner` what `pack`, or an earlier format, saved."""
    if isinstance(saved, Outdated):
        return _convert(learner, vars(saved))
    if saved.get("uses_own_form", _used_own_form_in_format_2(learner.method)):
        learner.incremental = learner.method
    learner.summary = _like(learner.summary, saved["summary"])
    learner.state = _like(_blank_state(learner), saved["state"])
    learner.checkpoint = saved["earlier"] and Checkpoint(*saved["earlier"])


def _blank_state(learner: Learner) -> Any:
    """Return the state before any round. It comes from a copy, because a user's `start` may reset her method."""
    return copy.deepcopy(learner.incremental).start(learner.summary.dimension, ())


def _used_own_form_in_format_2(method: Any) -> bool:
    """Whether release 0.3.0 followed the method's form. It then kept no rounds, so a `fit` cannot take over."""
    return has_incremental_steps(method) and no_override_since(method, "start", "fit") and not has_kernel(method)


def _is_ours(blank: Any) -> bool:
    """A user's state is saved as it is."""
    return hasattr(blank, "_fields") and type(blank).__module__.startswith("mmviz.")


def _plain(value: Any, blank: Any) -> Any:
    """`value` without the classes that `_like` can take from `blank`, the state before any round."""
    if isinstance(blank, Summary):
        ridges = [
            {alpha: tuple(ridge) for alpha, ridge in kept.items()}
            for kept in (value._inherited_ridges, value._requested_ridges)
        ]
        return value.count, value._rows, *ridges
    return tuple(map(_plain, value, blank)) if _is_ours(blank) else value


def _like(blank: Any, plain: Any) -> Any:
    if isinstance(blank, Summary):
        count, rows, *ridges = plain
        kept = [{alpha: Ridge(*ridge) for alpha, ridge in own.items()} for own in ridges]
        return Summary(count, (rows,), len(rows), blank._negligible, None, *kept)
    return type(blank)(*map(_like, blank, plain)) if _is_ours(blank) else plain


class Outdated(tuple[Any, ...]):
    """Stands for any private class of format 1: its fields, or its attributes."""

    _exact = None  # an agent that was saved between select and update refers to this method

    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


def _convert(learner: Learner, old: dict[str, Any]) -> None:
    if "stream" not in old:
        return learner.extend(old["_features"], old["_rewards"])
    stream = old["stream"]
    rows = stream._rows[: stream._used]
    learner.summary = _like(learner.summary, (stream.count, rows, stream._ridges, {}))
    if isinstance(learner.state, Summary):  # a prior's state has changed its form, but follows from the rows
        learner.state = learner.incremental.update(learner.state, rows[:, :-1], rows[:, -1])
    else:
        learner.state = _like(learner.state, old["_state"])


for _module, _classes in {
    "_learners": ["LinearLearner", "CMMLearner", "RefittingLearner"],
    "_live": ["LiveSet", "OutdatedFactors"],
    "_observations": ["Observations", "Ridge"],
    "_stream": ["Stream"],
}.items():
    _stand_in = sys.modules[f"mmviz.confidence.{_module}"] = ModuleType(f"mmviz.confidence.{_module}")
    vars(_stand_in).update(dict.fromkeys(_classes, Outdated))
