"""The charts of an analysis. Nothing is computed, and matplotlib is not imported, until one is drawn."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from armwise.analysis import history
from armwise.analysis.findings import Findings
from armwise.report import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ARMS = 10
REST = "#cbd5e1"


def charts(found: Findings) -> list[Chart]:
    shown = _shown(found)
    if not shown:
        return []
    some = (
        f" The {len(shown)} likeliest arms are shown."
        if sum(bool(a["trials"]) for a in found.arms) > len(shown)
        else ""
    )
    looks = "for the one planned look" if found.test.settings.final else "that hold at every look"
    result = [
        Chart("intervals", "Each arm, with its interval", partial(_intervals, found), f"95% intervals {looks}.{some}"),
        Chart(
            "posteriors", "Posteriors", partial(_posteriors, found), f"Where each arm's true {_measure(found)} may lie."
        ),
    ]
    if len(found.test.period_names) > 1:
        caption = "It can swing far between equal arms, which is why it does not decide."
        result.append(Chart("p_best", "P(best) over time", partial(_p_best, found), caption))
        result.append(
            Chart("shares", "Shares over time", partial(_shares, found), "The trials that each arm really got.")
        )
    return result


def _shown(found: Findings) -> list[int]:
    seen = [position for position, arm in enumerate(found.arms) if arm["trials"]]
    return sorted(sorted(seen, key=lambda position: -found.arms[position]["p_best"])[:MOST_ARMS])


def _styles(found: Findings) -> list[tuple[int, str, str]]:
    """Each shown arm's position, label and colour."""
    from armwise.report.charts import colour, short

    few = len(found.arms) <= MOST_ARMS
    # matplotlib leaves a label that starts with an underscore out of the legend.
    labels = [short(name).replace("_", "\u200b_", name.startswith("_")) for name in found.test.names]
    return [(arm, labels[arm], colour(arm if few else rank)) for rank, arm in enumerate(_shown(found))]


def _measure(found: Findings) -> str:
    return "worth per trial" if found.test.settings.values else "rate" if found.test.binary else "mean"


def _label_measure(found: Findings, axes: "Axes") -> None:
    axes.set_xlabel(_measure(found).capitalize() + (" (lower is better)" if found.test.settings.minimize else ""))
    axes.locator_params(axis="x", nbins=6)
    axes.xaxis.set_major_formatter(
        _percent if _measure(found) == "rate" else lambda value, _: f"{round(value, 12):,.8g}"
    )


def _percent(value: float, _: Any) -> str:
    return f"{round(value * 100, 10):.6g}%"


def _legend(axes: "Axes") -> None:
    labels = axes.get_legend_handles_labels()[1]
    columns = max(1, min(5, 62 // (max(map(len, labels)) + 6)))
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2, handlelength=1.2, columnspacing=1.2
    )


def _intervals(found: Findings, axes: "Axes") -> None:
    styles = _styles(found)
    for row, (position, _, colour) in enumerate(styles):
        arm = found.arms[position]
        value, alpha = arm.get("value", 1), 1 if arm["status"] in ("contending", "winner") else 0.55
        if arm["low"] is not None and arm["high"] is not None:
            axes.plot(
                [arm["low"] * value, arm["high"] * value],
                [row, row],
                color=colour,
                lw=3.5,
                alpha=alpha,
                solid_capstyle="round",
            )
        axes.plot(arm["mean"] * value, row, "o", color="white", markeredgecolor=colour, markeredgewidth=2, markersize=8)
    axes.set_yticks(range(len(styles)), [label for _, label, _ in styles])
    axes.set_ylim(len(styles) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
    _label_measure(found, axes)


def _posteriors(found: Findings, axes: "Axes") -> None:
    ends, peaks = [], []
    for position, label, colour in _styles(found):
        own = found.posterior[[position]]
        (low,), (high,) = own.span()
        points = (low + high) / 2 + (high - low) / 2 * np.sinh(np.linspace(-4, 4, 601)) / np.sinh(4)
        worth, mass = own.worth(points[None])[0], own.density(points[None])[0] * np.gradient(points)
        share = mass.cumsum() / mass.sum()
        keep = (share > 2e-4) & (share < 1 - 2e-4) & (np.gradient(worth) > 0)
        if not keep.any():
            axes.axvline(own.mean()[0], color=colour, label=label)
            continue
        height = mass[keep] / np.gradient(worth)[keep]
        axes.plot(worth[keep], height, color=colour, label=label)
        axes.fill_between(worth[keep], height, color=colour, alpha=0.12, linewidth=0)
        ends.append(worth[keep][[0, -1]])
        peaks.append(height.max())
    if peaks:  # A nearly flat posterior must not squeeze the others into a spike.
        tall = np.array(ends)[np.array(peaks) > max(peaks) / 30]
        axes.set_xlim(tall.min(), tall.max())
    axes.set(yticks=[], ylim=(0, None))
    axes.spines["left"].set_visible(False)
    _label_measure(found, axes)
    _legend(axes)


def _over_time(found: Findings, axes: "Axes", periods: Any, top: float = 1.02) -> None:
    from armwise.report.charts import short

    names = found.test.period_names
    count = min(len(periods), max(2, 48 // (min(max(map(len, names)), 20) + 3)), 8)
    ticks = np.arange(1, len(names) + 1, -(-len(names) // count))
    axes.set_xticks(ticks, [short(names[tick - 1], 20) for tick in ticks])
    axes.set(ylim=(0, top), xlabel="Period")
    axes.yaxis.set_major_formatter(_percent)
    _legend(axes)


def _p_best(found: Findings, axes: "Axes") -> None:
    periods, ends = history.checkpoints(found.test)
    chances = history.p_best_over_time(found.test, ends)
    for position, label, colour in _styles(found):
        axes.plot(
            periods,
            chances[:, position],
            color=colour,
            label=label,
            marker="." if len(periods) < 20 else "",
            clip_on=False,
        )
    _over_time(found, axes, periods)


def _shares(found: Findings, axes: "Axes") -> None:
    periods, ends = history.checkpoints(found.test)
    shares, edges = history.shares_over_time(found.test, ends), np.append(0, periods) + 0.5
    layers = [(shares[:, position], label, colour) for position, label, colour in _styles(found)]
    if (rest := np.delete(shares, _shown(found), -1).sum(-1)).any():
        layers.append((rest, "the rest", REST))
    base = np.zeros(len(periods))
    for share, label, colour in layers:
        axes.stairs(base + share, edges, baseline=base, fill=True, color=colour, label=label, alpha=0.85)
        base = base + share
    axes.set_xlim(edges[0], edges[-1])
    axes.grid(visible=False)
    _over_time(found, axes, periods, top=1)


def leaders_chart(tests: list[Findings]) -> Chart:
    def draw(axes: "Axes") -> None:
        verdicts = [
            name
            for name in ("continue", "winner", "equivalent", "untrustworthy")
            if any(t.verdict == name for t in tests)
        ]
        chances = [[t.arms[t.leader]["p_best"] for t in tests if t.verdict == name] for name in verdicts]
        axes.hist(chances, bins=40, range=(0, 1), stacked=True, label=verdicts)
        axes.set(xlabel="The leader's P(best)", ylabel="Tests")
        axes.xaxis.set_major_formatter(_percent)
        axes.locator_params(axis="y", integer=True)
        _legend(axes)

    return Chart(
        "leaders", "How sure each test is", draw, "A high P(best) alone does not make a winner.", wide=True, height=3
    )
