import polars as pl
import pytest

import armwise as aw


@pytest.fixture
def files(shared):
    return shared / "data" / "experiments"


def test_odisha_pooled_gives_its_authors_chances(files):
    result = aw.analyze(files / "pad_odisha_adaptive.csv", pooled=True, minimize=False)
    assert list(result.p_best.values()) == pytest.approx([0.0059, 0.7776, 0.1321, 0.0083, 0.0195, 0.0566], abs=6e-5)
    assert result.verdict == "continue"


def test_odisha_by_wave_gives_nearly_the_fixed_effects_gap(files):
    """Least squares takes the waves to add to the rates, and not to multiply them. Its standard error is over 0.01."""
    first, second, *_ = aw.analyze(files / "pad_odisha_adaptive.csv", minimize=False).arms
    assert second["adjusted_mean"] - first["adjusted_mean"] == pytest.approx(0.0424, abs=0.0015)


def test_the_campaigns_have_no_winner_on_any_day(files):
    both = pl.concat(pl.read_csv(files / f"campaign_{name}.csv", separator=";") for name in ("control", "test"))
    day = pl.col("Date").str.split(".").list.first().cast(int)
    columns = {"arm": "Campaign Name", "trials": "# of Website Clicks", "reward": "# of Purchase"}
    for last in range(1, 31):
        result = aw.analyze(both.filter(day <= last), **columns, period="Date", dates="day-first")
        assert result.verdict == "continue"
    assert result.to_dict()["dispersion"] > 50


def test_the_trial_names_indomethacin(files):
    result = aw.analyze(files / "indo_rct.csv", minimize=True, final=True).to_dict()
    assert (result["winner"], result["control"]) == ("1_indomethacin", "0_placebo")
    assert result["p_value"] == pytest.approx(0.0047, abs=5e-5)


def test_revenue_keeps_its_zeros(files):
    result = aw.analyze(files / "hillstrom_email.csv", arm="segment", reward="spend")
    means = {"Mens E-Mail": 1.422617, "Womens E-Mail": 1.077202, "No E-Mail": 0.652789}
    assert {arm["arm"]: arm["mean"] for arm in result.arms} == pytest.approx(means, abs=1e-6)
    assert result.p_best["Mens E-Mail"] == pytest.approx(0.985, abs=0.002)


def test_one_player_carries_the_rounds(files):
    result = aw.analyze(files / "cookie_cats.csv", reward="sum_gamerounds", minimize=False).to_dict()
    assert [arm["total"] for arm in result["arms"]] == [2_344_795, 2_333_530]
    assert "49,854" in result["warnings"][0]


def test_every_upworthy_test(files):
    found = aw.analyze(files / "upworthy_tests.csv", by="clickability_test_id")
    assert len(found) == 4873
    assert sum(arm["total"] for test in found.values() for arm in test.arms) == 1_231_208
    chances = list(found["51436061220cb800020001e7"].p_best.values())
    assert chances == pytest.approx([0.6774, 0.2938, 0.0279, 0.0008], abs=6e-5)
    assert min(test.p_best[test.winner] for test in found.values() if test.winner) > 0.99
