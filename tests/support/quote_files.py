"""Made-up quotes, and the ways in which people and spreadsheets save a table."""

import csv
import io
import re

import numpy as np
import pandas as pd
from scipy.special import ndtr

SPOT, RATE = 1200.0, 0.0425


def lognormal_quotes(
    underlying="SPX", date="2021-03-15", days=(32, 186), spot=SPOT, rate=RATE, dividend_yield=0.0
):
    """Black-Scholes prices at 25% volatility, 20 cents wide, in the order of the quotes table."""
    rows = []
    for term in days:
        years, strike = term / 365, np.round(spot * np.linspace(0.85, 1.15, 13), 1)
        forward, total = spot * np.exp((rate - dividend_yield) * years), 0.25 * np.sqrt(years)
        d1 = np.log(forward / strike) / total + total / 2
        for kind, sign in (("C", 1), ("P", -1)):
            price = sign * (forward * ndtr(sign * d1) - strike * ndtr(sign * (d1 - total)))
            mid = price * np.exp(-rate * years)
            columns = {
                "underlying": underlying,
                "date": pd.Timestamp(date),
                "expiry": pd.Timestamp(date) + pd.Timedelta(days=term),
                "type": kind,
                "strike": strike,
                "bid": np.round(np.maximum(mid - 0.1, 0), 2),
                "ask": np.round(mid + 0.1, 2),
                "spot": spot,
                "rate": rate,
            }
            rows.append(pd.DataFrame(columns))
    return pd.concat(rows, ignore_index=True)


def _text(rows, delimiter=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return out.getvalue()


def _cells(rows, change):
    return [rows[0], *([change(cell) for cell in row] for row in rows[1:])]


def _dates(form):
    def respell(cell):
        return f"{pd.Timestamp(cell):{form}}" if re.fullmatch(r"\d{4}-\d\d-\d\d", cell) else cell

    return lambda rows: _text(_cells(rows, respell))


def _numbers(rows, group, point):
    def respell(cell):
        if not (match := re.fullmatch(r"(-?\d+)\.(\d+)", cell)):
            return cell
        return re.sub(r"(?<=\d)(?=(\d{3})+$)", group, match[1]) + point + match[2]

    return _cells(rows, respell)


SAVED_AS = {
    "semicolons and decimal commas": lambda rows: _text(_numbers(rows, "", ","), ";"),
    "thousands points": lambda rows: _text(_numbers(rows, ".", ","), ";"),
    "thousands commas": lambda rows: _text(_numbers(rows, ",", ".")),
    "tabs": lambda rows: _text(rows, "\t"),
    "byte-order mark": lambda rows: "\ufeff" + _text(rows),
    "CRLF": lambda rows: _text(rows).replace("\n", "\r\n"),
    "capitals": lambda rows: _text([[cell.upper() for cell in rows[0]], *rows[1:]]),
    "padded": lambda rows: _text([[f" {cell}  " for cell in row] for row in rows]),
    "quoted": lambda rows: _text(rows, quoting=csv.QUOTE_ALL),
    "blank rows": lambda rows: _text([[], *rows[:2], [], [""] * len(rows[0]), *rows[2:], [" "]]),
    "title": lambda rows: _text([["Exported on", "2 May 2023"], ["date", "today"], [], *rows]),
    "footer": lambda rows: _text([*rows, [], ["Downloaded from a vendor, with thanks"]]),
    "repeated header": lambda rows: _text([*rows[:2], rows[0], *rows[2:]]),
    "trailing separator": lambda rows: _text([[*row, ""] for row in rows]),
    "day first": _dates("%d/%m/%Y"),
    "month first": _dates("%m/%d/%y"),
    "dotted dates": _dates("%d.%m.%Y"),
    "compact dates": _dates("%Y%m%d"),
    "SAS dates": _dates("%d%b%Y"),
    "month names": _dates("%B %d, %Y"),
    "timestamps": _dates("%Y-%m-%dT16:00:00-05:00"),
}


def save_both(folder, clean, manner):
    """The paths of the CSV text `clean`, and of the same table saved in that `manner`."""
    paths = folder / "clean.csv", folder / "saved.csv"
    paths[0].write_text(clean)
    paths[1].write_bytes(SAVED_AS[manner](list(csv.reader(io.StringIO(clean)))).encode())
    return paths
