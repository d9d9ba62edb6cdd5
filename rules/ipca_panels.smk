"""Index option quotes -> hedged returns -> samples -> IPCA fits and observed factors."""

from optrisk.papers.ipca.settings import LONGEST_MONTHS
from optrisk.papers.ipca.specifications import OBSERVED_SERIES, SPECIFICATIONS


include: "functions/ipca_panels.smk"


IPCA = config["ipca"]
IPCA_RESULTS = f"{RESULTS}/ipca"
IPCA_SAMPLES = {  # The returns that each draws on, and its longest maturity.
    "monthly": ("monthly", IPCA["max_months"]),
    "long": ("monthly", IPCA["long_months"]),
    "daily": ("daily", IPCA["max_months"]),
}


rule ipca_returns:
    input:
        quotes=index_quotes,
        prices=market("prices", [0, 1], optional=True),
        settlements=market("settlements", [0, 1], optional=True),
        index_close=series("index_close", optional=True),
    output:
        daily=f"{IPCA_RESULTS}/returns/daily/{{year}}.parquet",
        monthly=f"{IPCA_RESULTS}/returns/monthly/{{year}}.parquet",
        periods=f"{IPCA_RESULTS}/returns/periods/{{year}}.parquet",
        days=f"{IPCA_RESULTS}/returns/days/{{year}}.parquet",
    log:
        f"{LOGS}/ipca/returns/{{year}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=4000, minutes=15),
    params:
        settings=tracked(
            "ipca_paper/returns.py",
            index=config["index"],
            max_months=LONGEST_MONTHS,
            grace_days=IPCA["grace_days"],
            vendor_greeks=IPCA["greeks"] == "vendor",
            max_bidless_ask=IPCA["max_bidless_ask"],
            pay_dividends=IPCA["hedge_dividends"] and not config["as_published"],
            checks=not config["as_published"],
        ),
    script:
        "../scripts/ipca_paper/returns.py"


rule ipca_sample:
    input:
        returns=lambda wildcards: ipca_years(IPCA_SAMPLES[wildcards.panel][0]),
        periods=ipca_years("periods"),
        days=ipca_years("days"),
    output:
        sample=f"{IPCA_RESULTS}/samples/{{panel}}.parquet",
        counts=f"{IPCA_RESULTS}/samples/{{panel}}.counts.csv",
        characteristics=f"{IPCA_RESULTS}/characteristics/{{panel}}.parquet",
    log:
        f"{LOGS}/ipca/samples/{{panel}}.log",
    wildcard_constraints:
        panel="|".join(IPCA_SAMPLES),
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=4000, minutes=15),
    params:
        settings=lambda wildcards: tracked(
            "ipca_paper/sample.py",
            max_months=IPCA_SAMPLES[wildcards.panel][1],
            deltas=[IPCA["min_delta"], IPCA["max_delta"]],
            leverage_trim=IPCA["leverage_trim"],
            trim_within_date=IPCA["leverage_trim_within"] == "date" and not config["as_published"],
            scaling=IPCA["scaling"],
        ),
    script:
        "../scripts/ipca_paper/sample.py"


# A fit takes less time than a job takes to start, so a sample's specifications share one job.
for ipca_panel in IPCA_SAMPLES:
    ipca_fitted = [name for name, spec in SPECIFICATIONS.items() if spec.sample == ipca_panel]

    rule:
        name:
            f"ipca_fit_{ipca_panel}"
        input:
            characteristics=f"{IPCA_RESULTS}/characteristics/{ipca_panel}.parquet",
        output:
            portfolios=ipca_files("portfolios", ipca_fitted),
            loadings=ipca_files("loadings", ipca_fitted),
            factors=ipca_files("factors", ipca_fitted),
            performance=ipca_files("performance", ipca_fitted),
        log:
            f"{LOGS}/ipca/factors/{ipca_panel}.log",
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=2000, minutes=10),
        params:
            settings=tracked(
                "ipca_paper/fit.py", specifications=ipca_fitted, max_factors=IPCA["max_factors"]
            ),
        script:
            "../scripts/ipca_paper/fit.py"


# observed.parquet has every series. Exhibits read parts, such as observed/options+vix.parquet.
rule ipca_observed:
    input:
        unpack(observed_series),
        sample=f"{IPCA_RESULTS}/samples/monthly.parquet",
        returns=ipca_years("monthly"),
        periods=ipca_years("periods"),
        days=ipca_years("days"),
        index_close=series("index_close", optional=True),
    output:
        observed=f"{IPCA_RESULTS}/{{observed}}.parquet",
    log:
        f"{LOGS}/ipca/{{observed}}.log",
    wildcard_constraints:
        observed=rf"observed|observed/options(?:\+(?:{one_of(OBSERVED_SERIES)}))*",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=1000, minutes=5),
    params:
        settings=tracked("ipca_paper/observed.py", weights=IPCA["factor_weights"]),
    script:
        "../scripts/ipca_paper/observed.py"


rule ipca_attribution:
    input:
        sample=f"{IPCA_RESULTS}/samples/daily.parquet",
        returns=ipca_years("daily"),
        surface=market("surface", optional=True) if IPCA["surface"] == "vendor" else [],
    output:
        attribution=f"{IPCA_RESULTS}/attribution.parquet",
    log:
        f"{LOGS}/ipca/attribution.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=4000, minutes=15),
    params:
        settings=tracked("ipca_paper/attribution.py", index=config["index"]),
    script:
        "../scripts/ipca_paper/attribution.py"
