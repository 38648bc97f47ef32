"""The tuner's task, opened up so that the lesson can map a whole box."""

from mmviz.confidence.plumbing.inputs import Array
from mmviz.tuning import task


class Task(task.Task):
    """The split and the features that `tune` uses, given the same arguments."""

    def validation_score(self, action: Array) -> float:
        """The score on all validation rows, for one point of [−1, 1]ᵏ."""
        validation, _test = self._outcome_at(*action)
        return validation.mean()
