"""Who is winning, can I stop, and how do I split tomorrow's traffic?"""

from armwise.analysis.analyses import Analyses
from armwise.analysis.api import analyze
from armwise.analysis.result import Analysis
from armwise.analysis.summary import summarize

__all__ = ["Analyses", "Analysis", "analyze", "summarize"]
