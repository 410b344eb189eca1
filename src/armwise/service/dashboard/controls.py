"""The controls that an experiment's page offers, given how the experiment stands."""

from typing import NamedTuple
from urllib.parse import quote

from armwise.live.allocation.periods import restricted
from armwise.service.replies import ArmResult, Settings, Status


class Button(NamedTuple):
    """A form with no fields. `name` is for screen readers, `subject` is its arm, and `question` is asked first."""

    action: str
    text: str
    name: str | None = None
    subject: str | None = None
    question: str | None = None
    style: str | None = None


def advised(status: Status) -> Button | None:
    """The roll-out that the results call for, if any."""
    settings = status["settings"]
    arm = {"ship": status["ship"], "keep": status["control"]}.get(status["decision"])
    is_open = status["rolled_out"] is None and not settings["archived"] and gives_decision(settings)
    if arm is None or not is_open or settings["states"][arm] != "active":
        return None
    return Button("roll-out", "Roll out", f"Roll out {arm}", arm, f"Serve “{arm}” to everyone?", "primary")


def arm_buttons(status: Status, figures: ArmResult) -> list[Button]:
    arm, settings = figures["arm"], status["settings"]
    if arm == status["rolled_out"]:
        question = "Split the visitors between the arms again?"
        return [Button("undo-roll-out", "Undo roll-out", f"Undo roll-out of {arm}", arm, question)]
    if figures["state"] == "retired":
        return []
    retire = Button(
        "retire", "Retire", f"Retire {arm}", arm, f"Retire “{arm}” for good? Its results are kept.", "danger"
    )
    if figures["state"] == "paused":
        return [Button("resume", "Resume", f"Resume {arm}", arm), retire]
    roll_out = advised(status)
    if roll_out is None or roll_out.subject != arm:
        question = f"Serve “{arm}” to everyone? The results do not call for that."
        roll_out = Button("roll-out", "Roll out", f"Roll out {arm}", arm, question)
    buttons = [roll_out, Button("pause", "Pause", f"Pause {arm}", arm), retire]
    is_shut_out = figures["status"] == "dropped" and not figures["next_share"] and status["rolled_out"] is None
    if is_shut_out and settings["holdback"] and "holdback" in safeguards(settings):
        buttons.insert(1, Button("resume", "Give it the holdback", f"Give it the holdback: {arm}", arm))
    return buttons


def ending_buttons(status: Status) -> list[Button]:
    if status["settings"]["archived"]:
        question = f"Delete “{status['name']}” and its log for good? Its name cannot be used again."
        return [Button("unarchive", "Unarchive"), Button("delete", "Delete", question=question, style="danger")]
    served = status["rolled_out"] or status["control"]
    return [Button("archive", "Archive", question=f"End this experiment, and serve “{served}” to everyone?")]


def gives_decision(settings: Settings) -> bool:
    return not (settings["contextual"] or settings["ranks"] or settings["goal"] == "track")


def safeguards(settings: Settings) -> list[str]:
    """The settings of `adjust` that have an effect on this experiment, apart from a planned end."""
    is_tracking, is_fixed = settings["goal"] == "track", settings["shares"] is not None
    applies = {
        "min_duration": not is_tracking,
        "floor": not is_fixed,
        "holdback": not (is_fixed or is_tracking or settings["policy"]),
        "sticky": True,
    }
    return [field for field in applies if applies[field]]


def served_shares(settings: Settings) -> dict[int, float]:
    """Each active arm's part of a fixed split, by its position, as visitors get it."""
    if settings["shares"] is None:
        return {}
    active = [settings["states"][arm] == "active" for arm in settings["arms"]]
    return {at: share for at, share in enumerate(restricted(settings["shares"], active)) if active[at]}


def arm_choices(arms: list[ArmResult]) -> dict[str, str]:
    return {quote(arm["arm"]): arm["arm"] for arm in arms if arm["state"] != "retired"}
