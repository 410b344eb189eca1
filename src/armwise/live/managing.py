"""The calls of an `Experiment` by which a person changes it, ends it and looks after its data."""

from collections.abc import Callable

from msgspec.structs import replace

from armwise.arms import PerArm
from armwise.durations import Duration
from armwise.live import changes
from armwise.live.allocation.allocators import allocator_for
from armwise.live.definition import with_enrolment, with_safeguards
from armwise.live.errors import ConflictError
from armwise.live.requests import admission
from armwise.live.requests.messages import Forgotten, Id, Rebuilt
from armwise.live.requests.recounting import recount
from armwise.live.settings import Features, Settings
from armwise.live.store.ledger import Ledger
from armwise.live.store.people import forced_numbers
from armwise.live.store.seats import seated
from armwise.live.store.store import Store


class Managing:
    """The part of `Experiment` that changes it."""

    store: Store
    name: str

    def force(self, unit: Id, arm: str | None) -> None:
        """Shows a tester this arm without enrolling them, and ignores their rewards. `None` undoes that."""
        self.store.write(self.name, lambda ledger: admission.force(ledger, unit, arm))

    def forced(self) -> dict[str, str]:
        """Returns each tester's forced arm, by unit. A tester whose arm has been retired is shown the control."""

        def read(ledger: Ledger) -> dict[str, str]:
            settings = ledger.settings
            arms = zip(settings.numbers, settings.arms, strict=True)
            names = {number: arm.name for number, arm in arms if arm.state != "retired"}
            testers = forced_numbers(ledger.connection, ledger.id)
            return {unit: names.get(number, settings.control) for unit, number in testers.items()}

        return self.store.read(self.name, read)

    def set_traffic(self, traffic: float | str) -> None:
        """Changes the part of the units that take part. Raising it only adds units, and those enrolled always stay."""
        self._change("set traffic", None, lambda settings: with_enrolment(settings, traffic))

    def add_arm(
        self, arm: str, value: float | None = None, share: float | None = None, features: Features | None = None
    ) -> None:
        """Adds an arm to the running experiment.

        `value` and `features` are needed if the others have them. In a fixed split, `share` is taken from the others.
        """
        current = self.store.read(self.name, lambda ledger: ledger.settings)
        if current.policy is not None and current.vacancy is None:
            # Some policies take only so many arms.
            allocator_for(changes.add_arm(current, arm, value, share, features)).rehearse()
        self._change("add", arm, lambda settings: changes.add_arm(settings, arm, value, share, features))

    def pause(self, arm: str) -> None:
        """Stops serving the arm until `resume`. Its units get a fallback meanwhile."""
        self._change("pause", arm, lambda settings: changes.set_state(settings, arm, "paused"))

    def resume(self, arm: str) -> None:
        """Serves a paused arm again. A dropped arm that has been getting nothing joins the holdback."""
        self._change("resume", arm, lambda settings: changes.set_state(settings, arm, "active"))

    def retire(self, arm: str) -> None:
        """Stops serving the arm for good. Its history is kept."""
        self._change("retire", arm, lambda settings: changes.set_state(settings, arm, "retired"))

    def roll_out(self, arm: str | None) -> None:
        """Serves this arm to every unit, old and new. `None` undoes that."""
        self._change(
            "undo roll-out" if arm is None else "roll out", arm, lambda settings: changes.roll_out(settings, arm)
        )

    def set_shares(self, shares: PerArm) -> None:
        """Changes a fixed split, in which a retired arm has 0. Units keep their arms, so ramp up with `set_traffic`."""
        self._change("set shares", None, lambda settings: changes.set_shares(settings, shares))

    def set_window(self, window: Duration) -> None:
        """Lengthens the window. The late rewards that lie inside the new one then count."""

        def work(ledger: Ledger) -> None:
            if (settings := changes.set_window(ledger.settings, window)) != ledger.settings:
                ledger.change(settings, "set window", None)
                recount(ledger)

        self.store.write(self.name, work)

    def adjust(
        self,
        *,
        min_duration: Duration | None = None,
        floor: float | str | None = None,
        holdback: float | str | None = None,
        sticky: Duration | None = None,
        effect: float | str | None = None,
        size: int | None = None,
    ) -> None:
        """Changes those of these settings that are given, from the next decision on.

        `effect` and `size` give an end to an experiment that has none planned.
        """
        if plans_end := effect is not None or size is not None:
            from armwise.live.measures import with_end

        def edit(settings: Settings) -> Settings:
            settings = with_end(settings, effect, size) if plans_end else settings
            return with_enrolment(with_safeguards(settings, min_duration, floor, holdback), sticky=sticky)

        self._change("adjust", None, edit)

    def archive(self) -> None:
        """Ends the experiment and hides it from lists. Every unit gets the rolled-out arm or else the control.

        Nobody more is enrolled. Rewards still count for those who were, until their windows close.
        """
        self._change("archive", None, lambda settings: replace(settings, archived=True))

    def unarchive(self) -> None:
        """Carries on from where `archive` stopped. Units get their own arms back."""
        self._change("unarchive", None, lambda settings: replace(settings, archived=False))

    def delete(self) -> None:
        """Removes an archived experiment for good. Its name cannot be used again."""
        self.store.delete(self.name)

    def forget(self, *units: Id) -> Forgotten:
        """Erases these people from this experiment, as `Store.forget` does from all. If they return, they are new."""
        return self.store.forget(*units, experiment=self.name)

    def rebuild(self, check: bool = False) -> Rebuilt:
        """Adds up the log anew and returns the stored sums that differ. Unless `check` is set, it replaces them."""
        return self.store.rebuild(self.name, check)

    def _change(self, action: str, arm: object, edit: Callable[[Settings], Settings]) -> None:
        def work(ledger: Ledger) -> None:
            if arm is not None and ledger.once_had(arm):
                if action == "retire":
                    return
                raise ConflictError(f"The arm {arm!r} was retired for good. Add it again under a new name.", "arm")
            if (settings := edit(ledger.settings)) != ledger.settings:
                if action == "add" and settings.reuses_positions:
                    settings = seated(ledger.connection, ledger.id, settings, ledger.next_period)
                ledger.change(settings, action, None if arm is None else settings.names[settings.position(arm)])

        self.store.write(self.name, work)
