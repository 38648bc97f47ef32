"""10. Your own data."""

from mmviz.lessons.your_data.assumptions import Assumptions
from mmviz.lessons.your_data.checks import check
from mmviz.lessons.your_data.patients import BMI, DIABETES, SCORES, phi

__all__ = ["BMI", "DIABETES", "SCORES", "check", "phi"]

EXPLORERS = {Assumptions: "Breaking the assumptions"}
