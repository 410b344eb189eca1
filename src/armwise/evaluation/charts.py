"""The charts of an evaluation."""

from functools import partial

from armwise.evaluation.figures import Curves, Figures
from armwise.report import Chart
from armwise.report.colours import MUTED, REST, colour
from armwise.report.plot import Axis, Line, Lines, Marks, Rows, Rule

MOST_ARMS = 10
PRESENT = "The present policy"


def gain_chart(result: Figures, figure: str) -> Chart:
    caption = "The difference is clear if the whole bar lies on one side of the dotted line."
    return Chart("gain", "Against the present policy", plot=partial(_gain, result, figure), caption=caption, wide=True)


def estimate_charts(result: Figures) -> list[Chart]:
    if result.curves is None:
        return []
    together = "All three estimate one number, so the lower two intervals include the first."
    jumps = "A jump comes from a single row with a large weight."
    return [
        Chart("estimates", "The estimates, with their intervals", plot=partial(_estimates, result), caption=together),
        Chart(
            "running", "The estimate as the log goes on", plot=partial(_running, result, result.curves), caption=jumps
        ),
    ]


def overlap_charts(result: Figures) -> list[Chart]:
    if result.curves is None:
        return []
    near = "The nearer the two curves, the more the log can say."
    turn = "Weighting should turn the log's shares into the target's."
    if len(result.arms) > MOST_ARMS:
        turn += f" The target's top {MOST_ARMS} arms are shown."
    return [
        Chart("weights", "How few rows carry the weight", plot=partial(_weights, result, result.curves), caption=near),
        Chart("shares", "Each arm's share", plot=partial(_shares, result), caption=turn),
    ]


def _reward_axis(result: Figures, before: str = "") -> Axis:
    label = before + ("rate" if result.is_rate else "mean reward") + (" (lower is better)" if result.minimize else "")
    return Axis(label.capitalize(), "percent" if result.is_rate else "amount")


def _gain(result: Figures, figure: str) -> Rows:
    low, high = result.intervals["gain"]
    marks = Marks("", [result.gain], colour(0), low=[low], high=[high], texts=[figure])
    return Rows(_reward_axis(result, "difference in the "), [result.policy], [marks], [Rule(0, "No difference")])


def _estimates(result: Figures) -> Rows:
    found = result.estimates()
    values, low, high = zip(*found.values(), strict=True)
    marks = Marks("", values, colour(0) if result.reliable else MUTED, low=low, high=high)
    return Rows(_reward_axis(result), list(found), [marks], [Rule(result.logged, PRESENT)])


def _running(result: Figures, curves: Curves) -> Lines:
    target = Line(result.policy, curves.rows, curves.target, colour(0))
    present = Line(PRESENT, curves.rows, curves.logged, MUTED, dash="dashed")
    return Lines(Axis("Rows", "count", low=0), _reward_axis(result), [target, present])


def _weights(result: Figures, curves: Curves) -> Lines:
    found = Line("This log", curves.heaviest, curves.carried, colour(0))
    even = Line("Equal weights", curves.heaviest, curves.heaviest / result.rows, MUTED, dash="dotted")
    rows, share = Axis("The heaviest rows", "count", log=True), Axis("Share of all weight", "percent", low=0, high=1)
    return Lines(rows, share, [found, even])


def _shares(result: Figures) -> Rows:
    arms = result.top_arms(MOST_ARMS)
    marks = [
        Marks("In the log", [arm["logged_share"] for arm in arms], REST, shape="bar"),
        Marks("After weighting", [arm["weight_share"] for arm in arms], colour(0), shape="bar"),
    ]
    if arms[0]["target_share"] is not None:
        marks.append(Marks("In the target", [arm["target_share"] for arm in arms], shape="tick"))
    return Rows(Axis("Share of the decisions", "percent", low=0), [arm["arm"] for arm in arms], marks)
