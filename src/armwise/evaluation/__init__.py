"""What another policy would have earned on a log of decisions."""

from armwise.evaluation.api import evaluate
from armwise.evaluation.result import Evaluation

__all__ = ["Evaluation", "evaluate"]
