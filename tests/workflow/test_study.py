"""One small study, built from nothing, and what each kind of change reruns."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml

from optrisk.workflow.drafts import read_inventory

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.slow

SMALL = {
    "years": [2005, 2008],
    "simulated": {"stocks": 22},
    "density": {"methods": ["svi", "cgp", "bkm"]},
    "heston": {"draws": 2},
    "density_paper": {
        "min_weeks": 60,
        "min_months": 18,
        "newey_west_lags": 3,
        "min_announcements": 6,
    },
    "stock_options": {"bootstrap_draws": 10, "first_window_months": 20},
    "ipca": {"bootstrap_draws": 10, "tangency_start_years": 2},
}


def command(folder, *arguments, root=ROOT, **changes):
    settings = {
        key: SMALL[key] | value if isinstance(SMALL.get(key), dict) else value
        for key, value in (SMALL | changes).items()
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    return [
        sys.executable,
        "-m",
        "snakemake",
        f"--snakefile={root / 'Snakefile'}",
        "-j2",
        *arguments,
    ]


def run(folder, *arguments, succeeds=True, **options):
    done = subprocess.run(
        command(folder, *arguments, **options), cwd=folder, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert (done.returncode == 0) == succeeds, output[-5000:]
    return output


def planned(folder, *targets, **options):
    """The files that a run would write, without their endings."""
    lines = re.findall(r"^    output: (.*)$", run(folder, "-n", *targets, **options), re.MULTILINE)
    files = [file for line in lines for file in line.split(", ")]
    return {file.split(".")[0].removeprefix("results/") for file in files}


def fits(files):
    return {file for file in files if "rnd/" in file}


def exhibits(files):
    return {file.removeprefix("drafts/") for file in files if file.startswith("drafts/")}


def edited_checkout(folder, file, edit=lambda text: text + "EDITED = True\n"):
    for part in ("lib", "rules", "scripts", "envs", "profiles"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", folder)
    before = (folder / file).read_text(encoding="utf-8")
    assert edit(before) != before
    (folder / file).write_text(edit(before), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    run(folder)
    return folder


def test_the_default_target_builds_every_exhibit_of_both_papers(study):
    inventory = read_inventory(study / "results/exhibits.csv")
    expected = {"accuracy", "accuracy_figure"}
    expected |= {f"table{n}" for n in range(1, 24)} | {f"figure{n}" for n in range(1, 8)}
    expected |= {f"ipca/table{n}" for n in [*range(1, 15), "B1", "B2", "B3", "B4"]}
    expected |= {f"ipca/figure{n}" for n in range(1, 7)}
    stock_options = ["sample", "fit", "characteristics", "portfolios", "portfolios_figure"]
    expected |= {f"stock_options/{name}" for name in stock_options}
    assert inventory == dict.fromkeys(expected, "")
    page = (study / "results/report.html").read_text(encoding="utf-8")
    assert page.index("Simulated data.") < page.index("<nav>")
    assert not re.search(r"""(src|href)=["']https?:""", page)
    for name in inventory:
        endings = ["pdf", "png"] if "figure" in name else ["tex"]
        assert all((study / f"results/{name}.{ending}").stat().st_size for ending in endings)
        assert set(pd.read_csv(study / f"results/{name}.csv")["source"]) == {"simulated"}
        assert f'id="{name}"' in page


def test_the_default_target_gives_a_verdict_that_the_report_opens_with(study):
    verdicts = pd.read_csv(study / "results/replication.csv", index_col="claim")
    assert set(verdicts["source"]) == {"simulated"}
    assert not verdicts["reason"].str.contains("not built").any()
    assert verdicts["ours"][["kernel_choice", "beats_garch", "three_factors"]].notna().all()
    opening = (study / "results/report.html").read_text("utf-8").partition('id="contents"')[0]
    assert opening.count('<summary class="claim">') == len(verdicts)
    assert opening.count('alt="Densities of') == 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_table_compiles(study, tmp_path):
    tables = [path.read_text(encoding="utf-8") for path in sorted(study.glob("results/**/*.tex"))]
    assert len(tables) == 46
    assert not any("U+" in table for table in tables)
    start = r"\documentclass{article}\usepackage{booktabs,adjustbox}\begin{document}"
    body = "\\clearpage\n".join(tables)
    (tmp_path / "all.tex").write_text(f"{start}\n{body}\\end{{document}}", encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode()[-2000:]


def test_a_second_run_does_nothing(study):
    assert "Nothing to be done" in run(study)


def test_table5_needs_no_ipca_crash_or_earnings_rule(tmp_path):
    files = planned(tmp_path, "results/table5.csv")
    assert exhibits(files) == {"table5"}
    assert not [file for file in files if re.search("^ipca|crash|^earnings|panels/earnings", file)]


def test_newey_west_lags_rerun_only_the_tables_that_use_them(study):
    files = planned(study, density_paper={"newey_west_lags": 4})
    assert {"table9", "table20"} <= exhibits(files)
    assert not exhibits(files) & {"table1", "table5", "table18", "figure1", "ipca/table2"}
    assert all(
        re.match("drafts/|estimates/|exhibits$|replication$|report$", file) for file in files
    ), files


def test_a_methods_setting_refits_that_method_alone(study):
    files = planned(study, cgp={"solver": "reference"})
    assert {file.split("/")[-2] for file in fits(files)} == {"cgp"}
    assert not [file for file in files if "chains/" in file or "ipca" in file]


@pytest.mark.parametrize(
    ("file", "refitted", "rebuilt", "kept"),
    [
        (
            "lib/optrisk/density/methods/svi_calibration.py",
            {"svi"},
            {"table5", "figure1"},
            {"table2", "ipca/table2"},
        ),
        ("lib/optrisk/stats/shapley.py", set(), set(), {"table5", "figure1", "ipca/table2"}),
        (
            "lib/optrisk/papers/density/exhibits/table5.py",
            set(),
            {"table5"},
            {"figure4", "table2", "table6"},
        ),
    ],
)
def test_an_edit_reruns_what_imports_it(study, tmp_path, file, refitted, rebuilt, kept):
    files = planned(study, root=edited_checkout(tmp_path, file))
    assert {name.split("/")[-2] for name in fits(files)} == refitted
    assert exhibits(files)
    assert rebuilt <= exhibits(files)
    assert not kept & exhibits(files)


@pytest.mark.parametrize(
    ("file", "old", "new", "rebuilt"),
    [
        ("papers/ipca/catalogue.py", '"IPCA Portfolio Alphas"', '"Alphas"', {"ipca/table6"}),
        ("papers/ipca/exhibits/table4.py", "Each uses only", "Each takes only", {"ipca/table4"}),
        ("errors.py", 'can remedy."""', 'can mend."""  # A comment.', set()),
    ],
)
def test_a_caption_reruns_its_exhibit_alone_and_a_comment_nothing(
    study, tmp_path, file, old, new, rebuilt
):
    root = edited_checkout(tmp_path, f"lib/optrisk/{file}", lambda text: text.replace(old, new))
    files = planned(study, root=root) - {"report", "exhibits"}
    assert files == {f"drafts/{name}" for name in rebuilt}


def test_registering_a_method_refits_no_other(study, tmp_path):
    entry = 'Method("new", f"{_IN}.spline", "New"), Method("gev"'
    root = edited_checkout(
        tmp_path,
        "lib/optrisk/density/registry.py",
        lambda text: text.replace('Method("gev"', entry),
    )
    files = planned(study, root=root, density={"methods": ["svi", "cgp", "bkm", "new"]})
    assert {file.split("/")[-2] for file in fits(files)} == {"new"}
    assert not [file for file in files if re.search("chains/|heston/(svi|cgp)|ipca", file)]


def test_the_order_of_includes_changes_nothing(study, tmp_path):
    def reverse(text):
        includes = re.findall(r"^include: (?!.*common).*$", text, re.MULTILINE)
        return text.replace("\n".join(includes), "\n".join(reversed(includes)))

    assert planned(study, root=edited_checkout(tmp_path, "Snakefile", reverse)) <= {"report"}


def test_a_moved_checkout_or_an_edit_that_no_rule_imports_reruns_nothing(study, tmp_path):
    root = edited_checkout(tmp_path, "lib/optrisk/cli/rnd.py")
    assert planned(study, root=root) <= {"report"}  # It names the commit, and the copy has none.


def test_a_changed_input_reruns_what_reads_it(study):
    file = study / "data/simulated/dividends/2008.parquet"
    original, times = file.read_bytes(), file.stat()
    try:
        pd.read_parquet(file).assign(amount=0.01).to_parquet(file)
        files = planned(study)
    finally:
        file.write_bytes(original)
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert {name[-4:] for name in fits(files)} == {"2008"}
    assert not [name for name in files if "activity/" in name or "ipca" in name]


def test_adding_a_year_refits_no_other_year(study):
    refitted = fits(planned(study, years=[2005, 2009]))
    # December 2008's earnings windows lead up to announcements that are known only now.
    assert {name[-4:] for name in refitted if name.startswith("earnings/")} == {"2008", "2009"}
    assert {name[-4:] for name in refitted if name.startswith("rnd/")} == {"2009"}


def test_another_source_is_refused_until_it_has_its_own_folder(study):
    other = {"source": "files", "files": {"quotes": ["data/simulated/quotes/2005.parquet"]}}
    assert "holds results from source 'simulated'" in run(study, "-n", succeeds=False, **other)
    refusal = run(study, "elsewhere/table22.csv", succeeds=False, results="elsewhere", **other)
    assert "table22: Needs prices, earnings" in refusal
    assert "Traceback" not in refusal
    assert not (study / "elsewhere").exists()


def test_a_killed_run_resumes_and_shards_change_nothing(study, tmp_path):
    target, options = "results/rnd/cgp/2005.parquet", {"density": {"shards": 3}}
    running = subprocess.Popen(
        command(tmp_path, target, **options),
        cwd=tmp_path,
        start_new_session=True,
        stderr=subprocess.DEVNULL,
    )
    while running.poll() is None and not list(tmp_path.glob("results/rnd/cgp/.*.partial")):
        time.sleep(0.01)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    assert not (tmp_path / target).exists()
    run(tmp_path, target, **options)
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(folder / target) for folder in (study, tmp_path)), check_exact=True
    )
    assert not list(tmp_path.glob("results/**/.*.partial"))


def test_a_users_method_refits_no_other(study):
    shutil.copy(ROOT / "docs/examples/lognormal.py", study)
    files = planned(study, density={"methods": ["svi", "cgp", "bkm", "lognormal:fit"]})
    assert {file.split("rnd/")[1] for file in fits(files)} == {"lognormal"}
    assert {"figure1", "figure4", "table18", "accuracy"} <= exhibits(files)
