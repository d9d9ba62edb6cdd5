"""The stand-in's tables as WRDS's web queries send them."""

import zlib

import pandas as pd

from support.wrds_market import wrds_tables

_PACKINGS = [".csv", ".csv.gz", ".csv.zip"]
_DATE_FORMS = ["%Y-%m-%d", "%d%b%Y", "%Y%m%d", "%m/%d/%Y"]


def export(folder, name, frame, packing=".csv", **options):
    """Write `frame` under a name that says nothing of its table."""
    folder.mkdir(exist_ok=True)
    path = folder / f"{zlib.crc32(name.encode()):x}{packing}"
    frame.to_csv(path, index=False, **options)
    return path


def export_all(folder, year):
    """Every table, in turn in each packing, form of date and case of header."""
    for number, (name, frame) in enumerate(wrds_tables().items()):
        if name[-4:].isdigit() and not name.endswith(str(year)):
            continue
        dates = _DATE_FORMS[number % len(_DATE_FORMS)]
        if "linkenddt" in frame:
            frame = frame.assign(linkenddt=frame["linkenddt"].dt.strftime(dates).fillna("E"))
        if "gsector" in frame:
            frame = frame.assign(gvkey=pd.to_numeric(frame["gvkey"]))
        frame = frame.rename(columns=str.upper) if number % 2 else frame
        export(folder, name, frame, _PACKINGS[number % len(_PACKINGS)], date_format=dates)
