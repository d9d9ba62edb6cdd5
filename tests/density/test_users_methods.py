"""A method of the user's own, through Python, the command and the study."""

import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.studies import planted_panels
from optrisk.cli.main import main
from optrisk.density import fit_density
from optrisk.density.registry import METHODS, colours_of, method_named
from optrisk.errors import FitError, InputError
from optrisk.io import source_hash
from support.chains import black_scholes_chain, stack
from support.workflow import Workflow

EXAMPLE = Path(__file__).resolve().parents[2] / "docs/examples/lognormal.py"
FAULTY = """
import numpy as np
from lognormal import fit

def Fragile(chain):
    if chain["underlying"].iloc[0] == "B":
        raise ValueError("no good")
    x, pdf, _ = fit(chain)
    step = 1 + (chain["underlying"].iloc[0] == "C")
    return x[::step], pdf[::step], {"late": 7} if step > 1 else {}

prices = lambda chain: (100 * fit(chain)[0], fit(chain)[1])
returns = lambda chain: (fit(chain)[0] - 1, fit(chain)[1])
nothing = lambda chain: None
short = lambda chain: (fit(chain)[0], [1.0])
holes = lambda chain: (fit(chain)[0], np.nan * fit(chain)[1])
clash = lambda chain: (*fit(chain)[:2], {"var": 0.0})
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(EXAMPLE, tmp_path)
    (tmp_path / "faulty.py").write_text(FAULTY)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for module in ("lognormal", "faulty"):
        sys.modules.pop(module, None)


def test_the_example_recovers_black_scholes():
    chain = black_scholes_chain(dividend_yield=0.05, half_spread=0.01)
    density = fit_density(chain, "lognormal:fit")
    assert [density.vol, density.straddle_vol] == pytest.approx([0.2, 0.2], rel=0.005)
    assert density.var(0.1) == pytest.approx(fit_density(chain).var(0.1), rel=0.005)


def test_the_command_keeps_further_columns_and_lists_a_chain_that_raises(monkeypatch):
    stack([black_scholes_chain(underlying=name) for name in "ABC"]).to_csv("q.csv", index=False)
    call = "optrisk rnd q.csv --out out --method faulty:Fragile --method CGP"
    monkeypatch.setattr(sys, "argv", call.split())
    with pytest.raises(SystemExit, match="0"):
        main()
    metrics = pd.read_csv("out/metrics.csv").set_index(["method", "underlying"])
    assert list(metrics)[-6:] == ["quality", "late", *METHODS["cgp"].columns]
    assert metrics["late"].dropna().to_dict() == {("faulty:Fragile", "C"): 7}
    assert metrics.loc["cgp", "put_length_scale"].between(0.005, 2).all()
    skipped = pd.read_csv("out/skipped.csv")
    assert skipped[["underlying", "reason"]].to_numpy().tolist() == [
        ["B", "ValueError: no good (faulty.py, line 7)"]
    ]
    densities = pd.read_parquet("out/densities.parquet").query("method != 'cgp'")
    assert list(map(len, densities["x"])) == [301, 151]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("prices", "must be S_T/S"),
        ("returns", "cannot be negative"),
        ("nothing", "must return x, pdf"),
        ("short", "same length"),
        ("holes", "finite"),
        ("clash", "var is taken"),
    ],
)
def test_a_wrong_answer_is_no_result(function, cause):
    with pytest.raises(FitError, match=cause):
        fit_density(black_scholes_chain(), f"faulty:{function}")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent:fit", "no absent.py in"),
        ("faulty:fat", "no attribute 'fat'"),
        ("lognormal.py:fit", "such as mine:fit"),
    ],
)
def test_a_misspelt_method_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        fit_density(black_scholes_chain(), name)


def test_a_function_of_the_notebook_is_a_method(monkeypatch):
    function = runpy.run_path(str(EXAMPLE))["fit"]
    monkeypatch.setattr(sys.modules["__main__"], "mine", function, raising=False)
    assert fit_density(black_scholes_chain(), "__main__:mine").vol == pytest.approx(0.2, rel=0.05)


def test_a_bug_in_one_of_our_methods_is_no_skipped_chain(monkeypatch):
    monkeypatch.setattr("optrisk.density.methods.bkm.fit", lambda chains: chains.misspelt)
    with pytest.raises(AttributeError):
        fit_density(black_scholes_chain(), "bkm")


def test_an_installed_method_is_tracked_from_its_own_folder(tmp_path):
    package = tmp_path / "elsewhere/toolbox"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "mine.py").touch()
    sys.path.append(str(package.parent))
    assert method_named("toolbox.mine:fit").users_code() == (package / "mine.py", package.parent)
    assert method_named("toolbox:fit").users_code()[1] == package.parent
    del sys.modules["toolbox"]


def test_the_study_stops_when_a_method_fits_nothing(tmp_path):
    study = Workflow(tmp_path, years=[2020, 2020], density={"methods": ["cgp", "faulty:nothing"]})
    chains = stack(
        [black_scholes_chain(underlying=name, date="2020-01-15") for name in "ABCDEFGHIJ"]
    )
    study.plant("results/chains/2020.parquet", chains.assign(fit=True))
    paid = pd.DataFrame({"underlying": ["Z"], "ex_date": chains["date"][:1], "amount": 1.0})
    study.plant("data/simulated/dividends/2020.parquet", paid)
    with pytest.raises(SystemExit, match="fitted no chain: the function must return"):
        study.read("results/rnd/faulty.nothing/2020.parquet")


def test_chains_that_never_reach_a_method_do_not_stop_the_study(tmp_path):
    study = Workflow(tmp_path, years=[2020, 2020], density={"methods": ["cgp", "lognormal:fit"]})
    # The market refuses a chain that has expired, and the filters one of three days.
    chains = stack(
        black_scholes_chain(underlying=name, days=3).assign(expiry=pd.Timestamp(2020, 1, day))
        for name in "ABCDEFGHIJ"
        for day in (14, 18)
    )
    study.plant("data/simulated/quotes/2020.parquet", chains)
    paid = pd.DataFrame({"underlying": ["Z"], "ex_date": chains["date"][:1], "amount": 1.0})
    study.plant("data/simulated/dividends/2020.parquet", paid)
    skipped = pd.read_csv(study.make("results/horizons/lognormal.fit.skipped.csv"))
    assert skipped["expiry"].count() == 20


def test_each_method_has_a_colour_of_its_own():
    colours = colours_of(["a:fit", *METHODS, "b:fit"])
    assert len(set(colours.values())) == len(METHODS) + 2


def test_the_study_keeps_further_columns_across_shards(tmp_path):
    density = {"method": "faulty:Fragile", "methods": ["faulty:Fragile"], "shards": 2}
    study = Workflow(tmp_path, years=[2020, 2020], density=density)
    days = {"A": "2020-01-15", "B": "2020-01-15", "C": "2020-01-22"}
    chains = stack([black_scholes_chain(underlying=name, date=day) for name, day in days.items()])
    study.plant("results/chains/2020.parquet", chains.assign(fit=True))
    paid = pd.DataFrame({"underlying": ["Z"], "ex_date": chains["date"][:1], "amount": 1.0})
    study.plant("data/simulated/dividends/2020.parquet", paid)
    fits = study.read("results/rnd/faulty.Fragile/2020.parquet")
    np.testing.assert_array_equal(fits["late"], [np.nan, 7])
    assert set(fits["method"]) == {"faulty:Fragile"}


def test_an_edit_of_what_the_method_imports_refits_it_alone(tmp_path):
    def hashes():
        source_hash._code.cache_clear()
        study = Workflow(tmp_path, density={"methods": ["cgp", "faulty:Fragile"]})
        jobs = (study.job(f"results/rnd/{name}/2005.parquet") for name in ("cgp", "faulty.Fragile"))
        return np.array([job.params.settings["code"] for job in jobs])

    before = hashes()
    Path("lognormal.py").write_text(EXAMPLE.read_text().replace("301", "201"))
    assert list(hashes() == before) == [True, False]


@pytest.mark.slow
def test_figures_show_the_method_beside_the_others(tmp_path):
    methods = {"svi": "svi", "lognormal.fit": "lognormal:fit"}
    density = {"method": "svi", "methods": list(methods.values())}
    study = Workflow(tmp_path, density=density, heston={"draws": 2, "sizes": [0.5], "noises": [0]})
    weekly = planted_panels.weekly(0, stocks=2, periods=110)
    study.plant("results/panels/returns.parquet", weekly[["underlying", "date", "ret_week"]])
    for folder in methods:
        study.plant(f"results/panels/weekly/{folder}.parquet", weekly.drop(columns="ret_week"))
    assert set(study.exhibit("figure4")["method"]) == set(methods.values())
    losses = study.exhibit("figure1").set_index("method")["q10"]
    assert losses["svi"] < losses["lognormal:fit"] < 0.02
