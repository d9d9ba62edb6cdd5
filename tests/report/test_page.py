"""The report: what it opens with, what it folds away, and users' text."""

import re

import numpy as np
import pandas as pd
import pytest

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.replicated import CLAIMS
from optrisk.report.comparison import compare
from optrisk.report.files import render
from optrisk.report.gallery import chosen_chains, gallery
from optrisk.report.page import report_page
from optrisk.report.replication import replication
from support.planted_claims import SETTINGS

HOSTILE = r"""=A&B"'</style><script>$\frac{$ {{ 7*7 }}"""
OURS = [
    ("", "VaR", "coefficient", {"CGP": -1.5, "Joint": -1.0}),
    ("", "VaR", "t", {"CGP": -3.0, "Joint": -2.0}),
    ("", "VaR", "p", {"CGP": 0.07, "Joint": 0.2}),
    ("", "Obs.", "count", {"CGP": 10}),
    ("", "Left out", "count", {"CGP": 2}),
    ("", "New", "share", {"CGP": 0.5}),
]
PRINTED = [
    ("", "VaR", "coefficient", {"SVI": 7.0, "CGP": -2.5}),
    ("", "VaR", "t", {"SVI": 1.0, "CGP": -4.0}),
    ("", "Obs.", "count", {"CGP": 99}),
    ("", "Theirs", "share", {"CGP": 0.25}),
]


def test_each_printed_number_stands_under_ours_and_the_rest_is_folded():
    shown = compare(Table(table_frame(OURS), formats={"count": ".0f"}), table_frame(PRINTED))
    assert shown.layout.headings == ["CGP", "Joint", "SVI"]
    lines = [(role, line.label, *line.cells) for row in shown.panels[""] for line, role in row]
    assert lines == [
        ("ours", "VaR", "-1.500", "-1.000", ""),
        ("ours", "", "(-3.00)", "(-2.00)", ""),
        ("further", "", "[0.070]", "[0.200]", ""),
        ("printed", "", "-2.500", "", "7.000"),
        ("printed", "", "(-4.00)", "", "(1.00)"),
        ("ours", "Obs.", "10", "", ""),
        ("printed", "", "99", "", ""),
        ("further", "Left out", "2", "", ""),
        ("ours", "New", "0.500", "", ""),
        ("printed", "Theirs", "0.250", "", ""),
    ]
    assert shown.panels[""][0][0].line.stars[0] == 1  # From the folded p, and not from t.


def test_a_printed_statistic_that_is_not_our_first_is_named_and_ours_stays_in_view():
    ours = [("", "Test", name, {"K=1": 0.5}) for name in ("p", "p (theirs)", "draws")]
    (row,) = compare(Table(table_frame(ours)), table_frame(ours[1:2])).panels[""]
    assert [(role, line.label.strip()) for line, role in row] == [
        ("ours", "Test"),
        ("ours", "p (theirs)"),
        ("further", "draws"),
        ("printed", "p (theirs)"),
    ]


def fits(chains):
    """`chains` gives each one's underlying, date, days, quotes and methods."""
    rows = [(*chain[:4], method) for chain in chains for method in chain[4]]
    frame = pd.DataFrame(rows, columns=["underlying", "date", "days", "quotes", "method"])
    frame = frame.astype({"date": "datetime64[us]"})
    x = np.linspace(0.5, 1.5, 51)
    return frame.assign(
        expiry=frame["date"] + pd.to_timedelta(frame["days"], "D"),
        settlement="PM",
        x=[x] * len(frame),
        pdf=[2 - 4 * abs(x - 1)] * len(frame),
        spot=100.0,
    )


def test_the_pictures_are_of_the_last_typical_chains_that_most_methods_fitted():
    both = ["svi", "cgp"]
    frame = fits(
        [
            ("SPX", "2010-01-29", 30, 90, both),
            ("SPX", "2010-02-26", 21, 90, both),
            ("SPX", "2010-02-26", 49, 90, both),
            ("SPX", "2010-03-31", 30, 90, ["svi", "bkm"]),
            *((name, "2010-01-29", 30, n, both) for name, n in {"A": 50, "B": 10, "C": 20}.items()),
        ]
    )
    pictures = gallery(chosen_chains(frame, "SPX", 30), frame)
    assert [picture.caption for picture in pictures] == [
        "Densities of SPX from 2010-02-26 to 2010-03-19",
        "Densities of C from 2010-01-29 to 2010-02-28",
    ]
    assert all(picture.image.startswith(b"\x89PNG") for picture in pictures)
    assert list(chosen_chains(frame[frame["underlying"] != "SPX"], None, 30)["underlying"]) == ["C"]
    assert chosen_chains(frame[frame["method"] == "bkm"], "SPX", 30).empty


def page(source, text):
    table = Table(table_frame([(text, text, text, {text: 1.0})]), [text])
    lacks = {name: text for claim in CLAIMS.values() for name in claim.exhibits}
    frame = fits([(text, "2010-01-29", 30, 20, ["svi"])])
    return report_page(
        verdicts=replication({}, lacks, SETTINGS | {"source": source}),
        pictures=gallery(chosen_chains(frame, None, 30), frame),
        drafts={"table9": render(table, "table9", text, source, as_published=False)},
        inventory={"table9": "", "stock_options/figure1": text},
        places={
            "table9": ("One", "table", text),
            "stock_options/figure1": ("Two", "figure", "Lost"),
        },
        sample={"Quotes": table},
        settings={"source": source, "as_published": False, "years": [2020, 2021], "index": text},
        provenance={"Commit": text},
    )


@pytest.mark.parametrize("source", ["simulated", "files"])
def test_the_page_opens_with_the_verdict_and_ends_with_the_counts(source):
    html = page(source, "Words")
    order = ["The verdict on", 'alt="Densities of', CLAIMS["no_alpha"].statement]
    order += [
        "Table 9</b><span>Words",
        "Figure 1</b><span>Lost (not built)",
        "Appendix: the sample",
    ]
    assert sorted(order, key=html.index) == order
    assert ("Simulated data." in html) == (source == "simulated")
    assert html.count(">on simulated data<") == (len(CLAIMS) - 2) * (source == "simulated")
    assert html.count("in our Heston simulation") == 2


def test_users_text_stays_text():
    def tags(html):
        return re.findall(r"<[/\w]+", html)

    html = page("files", HOSTILE)
    assert tags(html) == tags(page("files", "Words"))
    assert "=A&amp;B&#34;&#39;&lt;/style&gt;&lt;script&gt;" in html
    assert "B\"'" not in html
