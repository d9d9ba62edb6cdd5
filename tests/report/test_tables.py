import io
import shutil
import subprocess

import pandas as pd
import pytest

from optrisk.papers.exhibit import Table, table_frame
from optrisk.report.cells import lay_out
from optrisk.report.files import SIMULATED, render

TITLE = "Γ and R² ≤ 5%"
HOSTILE = r"=A&B_1%<script>\input{x}$#^~[株]"


def table(row="VaR"):
    lines = [
        ("Panel A", row, "estimate", {"CGP: 1mo": -1.23456, "CGP: 3mo": -0.0001, "Other": 2.0}),
        ("Panel A", row, "t", {"CGP: 1mo": -2.6, "CGP: 3mo": 1.7, "Other": 1.6}),
        ("Panel A", "Obs.", "count", {"CGP: 1mo": 12345}),
    ]
    return Table(table_frame(lines), ["A note."], {"count": ",.0f"})


def test_layout_has_stars_parentheses_and_grouped_headings():
    layout = lay_out(table(), TITLE)
    estimate, t, count = layout.panels[0][1]
    assert layout.groups == [("CGP", 2), ("", 1)]
    assert (estimate.cells, estimate.stars) == (["-1.235", "0.000", "2.000"], [3, 1, 0])
    assert (t.label, t.cells) == ("", ["(-2.60)", "(1.70)", "(1.60)"])
    assert count.cells == ["12,345", "", ""]


def test_a_long_table_continues_between_rows_and_loses_none():
    lines = [("A", f"x{n}", kind, {"a": n}) for n in range(33) for kind in ("estimate", "t")]
    text = render(Table(table_frame(lines)), "t", "Long", "files", False)["t.tex"].decode()
    first, second = text.split("(Continued)")
    assert "(16.00)" in first
    assert second.index("x17 &") < second.index("(17.00)")
    assert all(text.count(f"x{n} &") == 1 for n in range(33))


def test_files_hold_plain_numbers_and_say_that_they_are_simulated():
    files = render(table(), "table1", TITLE, "simulated", as_published=False)
    frame = pd.read_csv(io.BytesIO(files["table1.csv"]))
    assert list(frame) == ["panel", "row", "statistic", "CGP: 1mo", "CGP: 3mo", "Other", "source"]
    assert frame.loc[0, "CGP: 1mo"] == -1.23456
    assert set(frame["source"]) == {"simulated"}
    assert SIMULATED in files["table1.tex"].decode()
    published = render(table(), "table1", TITLE, "wrds", as_published=True)["table1.tex"].decode()
    assert "As published" in published
    assert SIMULATED not in published


def test_users_text_stays_text_in_spreadsheets():
    files = render(table(HOSTILE), "table99", TITLE, "files", as_published=False)
    assert pd.read_csv(io.BytesIO(files["table99.csv"])).loc[0, "row"] == "'" + HOSTILE


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_users_text_stays_text_in_latex(tmp_path):
    body = render(table(HOSTILE), "table1", TITLE, "files", as_published=False)[
        "table1.tex"
    ].decode()
    preamble = r"\documentclass{article}\usepackage{booktabs,adjustbox}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{preamble}\n{body}\\end{{document}}", encoding="utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()
