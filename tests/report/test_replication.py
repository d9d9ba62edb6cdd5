"""replication.csv, from exhibits that the real rules and functions made."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from optrisk.papers.exhibit import Table
from optrisk.papers.replicated import CLAIMS
from optrisk.papers.verdict import FAILS, HOLDS, UNJUDGED
from optrisk.report.files import render
from optrisk.report.replication import (
    NO_FINDING,
    OUR_CHOICES,
    OWN_SIMULATION,
    replication,
    results_of,
)
from optrisk.workflow.drafts import LACKING, read_draft, write_draft
from support import planted_density as planted
from support.planted_claims import DECILES, DIVERGENCES, SETTINGS, Planted
from support.planted_ipca import planted_study
from support.workflow import Workflow

pytestmark = pytest.mark.filterwarnings("ignore:.*periods are left out")

FOUR = ["spline", "gev", "svi", "cgp"]
PAPERS = ["spline_literal", "gev_literal", "cgp_published"]
RANDOM = np.random.default_rng(0)


def heston_files():
    cells = pd.DataFrame(product([1.0], [0.0, 0.3], [0]), columns=["size", "noise", "draw"])
    losses = {name: RANDOM.uniform(0.1, 1, 2) for name in [*DECILES, *DIVERGENCES]}
    return {
        f"results/heston/{method}.parquet": cells.assign(method=method, reason=None, **losses)
        for method in [*FOUR, *PAPERS]
    }


def truth_files():
    chains = planted.grid(12, [pd.Timestamp("2005-06-30")])
    chains = chains.assign(expiry=pd.Timestamp("2005-07-29"), settlement="PM")
    measures = [*DECILES, "var", "es", "lpm", "vol", "skew"]
    bands = [f"{name}_{end}" for name in ("var", "es", "vol", "skew") for end in ("low", "high")]

    def fits(method):
        values = {name: RANDOM.uniform(0.1, 1, len(chains)) for name in measures}
        return chains.assign(method=method, **values, **dict.fromkeys(bands, np.nan))

    return {
        planted.market("truth", 2005): fits("")[[*chains, *measures]].assign(log_vol=1, log_skew=0),
        "results/chains/2005.parquet": chains.assign(fit=True),
        **{f"results/rnd/{method}/2005.parquet": fits(method) for method in FOUR},
        **{
            planted.panel(f"variants/{name}"): fits(name)
            for name in ("cgp_published", "cgp_matern")
        },
    }


def pit_files():
    rows = product(["NA", "7203", SETTINGS["index"]], FOUR, planted.MONTHS)
    pits = pd.DataFrame(rows, columns=["underlying", "method", "date"]).assign(heading="Oil")
    return {planted.panel("pits"): pits.assign(pit=RANDOM.uniform(size=len(pits)))}


FILES = {
    heston_files: ["figure1", "figure2"],
    truth_files: ["accuracy"],
    pit_files: ["figure3"],
    planted.weekly_files: ["table2", "table5", "table6"],
    planted.monthly_files: ["table9", "table12", "table19", "table20"],
    planted.earnings_files: ["table23"],
}


@pytest.fixture(scope="module")
def draft_of(tmp_path_factory):
    studies = {}

    def draft(name):
        files = next((files for files, names in FILES.items() if name in names), None)
        if files not in studies:
            folder = tmp_path_factory.mktemp("claims")
            studies[files] = (
                planted.Study(folder, files(), years=[2005, 2005], density={"methods": FOUR})
                if files
                else planted_study(folder, factors=3, max_factors=5, bootstrap_draws=10)
            )
        return read_draft(studies[files].make(f"results/drafts/{name}.zip"))

    return draft


@pytest.mark.slow
@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_finds_its_numbers_in_the_real_exhibits(draft_of, name):
    """`judge` is not called, so that nothing here can end as "cannot be judged"."""
    claim = CLAIMS[name]
    results = results_of({exhibit: draft_of(exhibit) for exhibit in claim.exhibits}, SETTINGS)
    assert all(np.isfinite(size.read(results)) for size in claim.sizes)
    finding = claim.find(results)
    assert finding.conditions
    assert "nan" not in finding.figures


def test_stocks_with_awkward_names_count_and_the_index_does_not(draft_of):
    results = results_of({"figure3": draft_of("figure3")}, SETTINGS)
    assert CLAIMS["calibration"].find(results).figures.startswith("Of 2 stocks")


def test_a_table_that_lost_a_row_says_so_in_the_words_that_we_look_for(tmp_path):
    files = planted.monthly_files()
    for method in FOUR:
        files[planted.panel(f"monthly/{method}")]["dvol"] = np.nan
    study = planted.Study(tmp_path, files, density={"methods": FOUR})
    drafts = {n: read_draft(study.make(f"results/drafts/{n}.zip")) for n in ("table19", "table20")}
    lacks = {name: "" for claim in CLAIMS.values() for name in claim.exhibits}
    verdicts = replication(drafts, lacks, SETTINGS).set_index("claim")
    assert "table19 could not estimate ΔVol" in verdicts.at["best_portfolios", "reason"]
    sharpe = study.cells("table19", "CGP: SR")["Skew", "value"]
    assert f"Sharpe ratio {sharpe:.2f}," in verdicts.at["skewness_portfolio", "ours"]


def test_the_file_is_built_when_no_exhibit_is_and_says_what_each_lacks(tmp_path):
    study = Workflow(tmp_path, index=None)
    for draft in study.job("results/replication.csv").input:
        (tmp_path / draft).parent.mkdir(parents=True, exist_ok=True)
        write_draft(tmp_path / draft, {LACKING: b"Needs more months."})
    verdicts = pd.read_csv(study.make("results/replication.csv"), index_col="claim")
    assert list(verdicts.index) == list(CLAIMS)
    assert set(verdicts["verdict"]) == {UNJUDGED}
    assert verdicts["ours"].isna().all()
    assert verdicts.at["three_factors", "printed"] == "Total R² 85.1%"
    assert verdicts.at["crash_risk", "reason"].endswith("not built. Needs more months.")
    assert "index" in verdicts.at["three_factors", "reason"]


@pytest.mark.parametrize("source", ["simulated", "wrds"])
def test_every_row_says_if_its_data_is_simulated(source):
    lacks = {name: "" for claim in CLAIMS.values() for name in claim.exhibits}
    verdicts = replication({}, lacks, SETTINGS | {"source": source, "as_published": True})
    is_heston = verdicts["claim"].str.startswith("heston")
    assert set(verdicts["source"][is_heston]) == {"simulated, as published"}
    assert verdicts["reason"][is_heston].str.startswith(OWN_SIMULATION).all()
    assert set(verdicts["source"][~is_heston]) == {f"{source}, as published"}
    assert set(verdicts["reason"][~is_heston].str.startswith(NO_FINDING)) == {source == "simulated"}


@pytest.mark.parametrize("as_published", [False, True])
def test_a_failure_on_real_data_says_if_the_run_departs_from_the_paper(as_published):
    frames = Planted().set("ipca/table11", "row == 'R² adj'", "F1", 0.2).frames
    drafts = {
        f"ipca/{name}": render(Table(frames[f"ipca/{name}"]), name, "", "wrds", as_published)
        for name in ("table2", "table11")
    }
    lacks = {name: "" for claim in CLAIMS.values() for name in claim.exhibits}
    settings = SETTINGS | {"source": "wrds", "as_published": as_published}
    verdicts = replication(drafts, lacks, settings).set_index("claim")
    judged = verdicts.loc[["three_factors", "level_slope_skew"]]
    assert list(judged["verdict"]) == [HOLDS, FAILS]
    assert list(judged["reason"].str.endswith(OUR_CHOICES)) == [not as_published] * 2
    assert list(judged["ours"]) == ["Total R² 85.1%", "Adjusted R² 20%, 88% and 89%"]
