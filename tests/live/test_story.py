"""What a live experiment's page says at each stage of its life."""

import pytest

import armwise as aw
from armwise.analysis.words import day


def run(experiment, clock, traffic, rates, days):
    for _ in range(days):
        traffic(experiment, rates, 600)
        clock.advance(days=1)


@pytest.mark.parametrize("settings", [{}, {"goal": "track"}, {"policy": "linear-thompson"}])
def test_the_first_step_a_roll_out_and_the_archive(create_in_file, clock, traffic, settings):
    experiment = create_in_file(**settings)
    assert experiment.status().next_step.startswith("Connect your application")
    run(experiment, clock, traffic, {"a": 0.1, "b": 0.12}, 2)
    assert experiment.status().next_step.startswith("Leave it running")
    experiment.roll_out("b")
    status = experiment.status()
    assert status.to_dict()["headline"] == status.document().blocks[0].text == "b is rolled out: every visitor gets it."
    assert "Continue" not in str(status) and status.to_dict()["answer_expected"] is None
    experiment.archive()
    assert experiment.status().next_step is None


def test_an_export_knows_of_the_roll_out(create_in_file, clock, traffic, tmp_path):
    experiment = create_in_file()
    run(experiment, clock, traffic, {"a": 0.1, "b": 0.12}, 2)
    experiment.roll_out("b")
    experiment.export(tmp_path / "log.csv")
    assert aw.analyze(tmp_path / "log.csv").headline == experiment.status().headline


def test_constant_rates_show_no_change_and_no_date_is_given_without_traffic(create_in_file, clock, traffic):
    experiment = create_in_file(size=20_000)
    for _ in range(8):
        run(experiment, clock, traffic, {"a": 0.05, "b": 0.05}, 1)
        assert not any(word in str(experiment.status()) for word in ("drift", "changed"))
    assert "Expect an answer" in experiment.status().next_step
    last = day(clock.now - 86_400)
    clock.advance(days=10)
    assert f"no visitor has come since {last}" in experiment.status().next_step


def test_the_export_of_track_names_changes_by_date(create_in_file, clock, traffic, tmp_path):
    experiment = create_in_file(goal="track")
    run(experiment, clock, traffic, {"a": 0.4, "b": 0.2}, 3)
    fell = day(clock.now)
    run(experiment, clock, traffic, {"a": 0.02, "b": 0.2}, 3)
    experiment.export(tmp_path / "log.csv")
    result = aw.analyze(tmp_path / "log.csv")
    assert fell in result.summary() and "Period " not in result.summary()
    assert result.document().charts["shares"].plot().x.kind == "date"


def test_a_loser_that_a_fixed_split_still_serves_is_not_called_dropped(create_in_file, clock, traffic):
    experiment = create_in_file(shares=[0.5, 0.5], min_duration=0)
    run(experiment, clock, traffic, {"a": 0.05, "b": 0.3}, 3)
    assert "a (shown to be worse)" in str(experiment.status()) and "dropped" not in str(experiment.status())
