"""The small made-up inputs of the test data, each with its right answer or refusal."""

import re
import tomllib

import pandas as pd
import pytest
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.errors import OptriskError

TOLERANCE = {"forward": 0.001, "vol": 0.03, "var": 0.05}


def holds(case, out):
    try:
        arguments = ["rnd", *case["args"].split(), "--out", str(out)]
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    except OptriskError as error:
        return "refusal" in case and re.search(case["refusal"], str(error), re.IGNORECASE)
    rows = pd.read_csv(out / "metrics.csv").sort_values(["expiry", "settlement"]).to_dict("records")
    if "covers" in case:
        return all(
            rows[0][f"{name}_low"] - 0.005 * abs(true)
            <= true
            <= rows[0][f"{name}_high"] + 0.005 * abs(true)
            for name, true in case["covers"].items()
        )
    return len(rows) == len(case.get("right", [])) and all(
        row[name] == pytest.approx(true, rel=TOLERANCE[name])
        for row, truth in zip(rows, case["right"], strict=True)
        for name, true in truth.items()
    )


@pytest.mark.slow
def test_each_case_gives_the_right_numbers_or_names_the_cause(shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(shared_data / "cases")
    monkeypatch.setattr("optrisk.density.pictures.save_picture", lambda figure, path: path.touch())
    groups = tomllib.loads((shared_data / "cases/cases.toml").read_text())
    cases = groups["numbers"] | groups["files"]
    assert cases
    assert [name for name, case in cases.items() if not holds(case, tmp_path / name)] == []
