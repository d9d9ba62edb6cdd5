"""What the exhibits need of the sample, and the notes that they share."""

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.papers.ipca.models import Frames
from optrisk.papers.stock_options.measures import labels_of
from optrisk.papers.stock_options.panels.models import MIN_MONTHS, availability, months_of, ranked

OURS = "This exhibit is optrisk's own, and is in neither paper."
RETURNS = (
    "Options near the money are held for a month and hedged daily, and their gains are divided by "
    "the capital |delta S - C|."
)


def panel_of(sample: Frames, least: int) -> pd.DataFrame:
    """The panel, if it has returns in at `least` so many months."""
    panel, excluded = sample["panel"], sample["excluded"]
    if (months := months_of(panel)) >= least:
        return panel
    if excluded.empty and len(sample["remarks"]):
        raise InsufficientData(f"Stock options have no returns. {sample['remarks'].iloc[0, 0]}")
    if excluded.empty:
        raise InsufficientData(
            "Needs quotes of stocks' standard monthly options on the trading day after a monthly "
            "expiry, and from then to the next expiry. The source has none."
        )
    counts = excluded[excluded["options"] > 0].itertuples(index=False)
    reasons = "".join(f" {reason}: {options:,} options left out." for reason, options in counts)
    unknown = panel["ret"].isna().sum()
    raise InsufficientData(
        f"Needs {least} month{'s' * (least > 1)} of stock option returns, and the sample has "
        f"{months}.{reasons}" + f" Bought, but with an unknown return: {unknown:,}." * bool(unknown)
    )


def span(options: pd.DataFrame) -> str:
    dates = options.loc[options["ret"].notna(), "date"]
    first, last = dates.min(), dates.max()
    return f"{dates.nunique():,} months, with purchases from {first:%B %Y} to {last:%B %Y}"


def ranks_of(sample: Frames, first_window_months: int) -> tuple[pd.DataFrame, list[str]]:
    """What the models are fitted to, and notes on the characteristics and months that it lacks."""
    panel = panel_of(sample, MIN_MONTHS)
    available, labels, notes = availability(panel, first_window_months), labels_of(panel), []
    if unused := ", ".join(label for name, label in labels.items() if name not in available):
        notes.append(
            "Left out, since they are missing or the same for all options in each of the first "
            f"{first_window_months} months: {unused}."
        )
    if gaps := ", ".join(f"{labels[name]} {n}" for name, n in (~available).sum().items() if n):
        notes.append(f"Months that lack a characteristic altogether are left out: {gaps}.")
    ranks = ranked(panel, available)
    if (months := months_of(ranks)) < MIN_MONTHS:
        raise InsufficientData(
            f"Needs {MIN_MONTHS} months with every characteristic, and the sample has {months}. "
            + notes[-1]
        )
    return ranks, notes


def failures(r2: pd.DataFrame) -> list[str]:
    """Each reason for which a model could not be estimated, with the first model that had it."""
    failed = r2.dropna(subset="failure").drop_duplicates("failure")
    return [
        f"Not estimated ({row.model}, K={row.factors}, {row.sample.lower()}): {row.failure}"
        for row in failed.itertuples()
    ]
