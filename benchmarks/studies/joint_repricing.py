"""`joint` on every real chain: the share of quotes repriced, the failures, and the worst fits."""

from benchmarks.timing import DATA, REAL_FILES
from optrisk.density.fit import fit_chains
from optrisk.density.registry import method_named
from optrisk.market.reading.quotes import read_quotes

SHOWN = [
    "underlying",
    "date",
    "days",
    "repriced",
    "screened",
    "vol",
    "skew_low",
    "skew",
    "skew_high",
]


def main() -> None:
    for name in REAL_FILES:
        fitted = fit_chains(read_quotes(DATA / "real" / name).quotes, method_named("joint"))
        metrics = fitted.metrics.assign(days=lambda m: (m["expiry"] - m["date"]).dt.days)
        share = metrics.loc[metrics["days"].between(7, 360), "repriced"].mean()
        print(f"\n{name}: {len(metrics)} chains fitted; {share:.2%} repriced at 7-360 days")
        print(fitted.skipped["reason"].value_counts().to_string(header=False))
        for rows in metrics.nsmallest(3, "repriced"), metrics.nlargest(3, "skew"):
            print(rows[SHOWN].to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
