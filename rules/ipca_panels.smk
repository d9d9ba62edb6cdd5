"""Index option quotes -> hedged returns -> samples -> IPCA fits and observed factors."""

from optrisk.studies.ipca_paper.specifications import SPECIFICATIONS

IPCA = config["ipca"]
IPCA_RESULTS = f"{RESULTS}/ipca"
IPCA_SAMPLES = {  # The returns that each draws on, and its longest maturity.
    "monthly": ("monthly", IPCA["max_months"]),
    "long": ("monthly", IPCA["long_months"]),
    "daily": ("daily", IPCA["max_months"]),
}


def ipca_years(name):
    return expand(f"{IPCA_RESULTS}/returns/{name}/{{year}}.parquet", year=YEARS)


def index_quotes(wildcards):
    """The year's quotes and the next's, in whose January the last returns end."""
    if not supplied("index"):
        refuse(lacking(["index"]))
    return market("quotes", [0, 1])(wildcards)


wildcard_constraints:
    panel="|".join(IPCA_SAMPLES),
    specification="|".join(SPECIFICATIONS),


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
    params:
        settings=tracked(
            "ipca_paper/returns.py",
            index=config["index"],
            max_months=IPCA["long_months"],
            grace_days=IPCA["grace_days"],
            vendor_greeks=IPCA["greeks"] == "vendor",
            max_bidless_ask=IPCA["max_bidless_ask"],
            pay_dividends=IPCA["hedge_dividends"] and not config["as_published"],
        ),
    log:
        f"{LOGS}/ipca/returns/{{year}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(15),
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
    params:
        settings=lambda wildcards: tracked(
            "ipca_paper/sample.py",
            max_months=IPCA_SAMPLES[wildcards.panel][1],
            deltas=[IPCA["min_delta"], IPCA["max_delta"]],
            leverage_trim=IPCA["leverage_trim"],
            trim_within_date=IPCA["leverage_trim_within"] == "date" and not config["as_published"],
            scaling=IPCA["scaling"],
        ),
    log:
        f"{LOGS}/ipca/samples/{{panel}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(15),
    script:
        "../scripts/ipca_paper/sample.py"


rule ipca_fit:
    input:
        characteristics=lambda wildcards: expand(
            rules.ipca_sample.output.characteristics,
            panel=SPECIFICATIONS[wildcards.specification].sample,
        ),
    output:
        portfolios=f"{IPCA_RESULTS}/portfolios/{{specification}}.parquet",
        loadings=f"{IPCA_RESULTS}/loadings/{{specification}}.parquet",
        factors=f"{IPCA_RESULTS}/factors/{{specification}}.parquet",
        performance=f"{IPCA_RESULTS}/performance/{{specification}}.parquet",
    params:
        settings=tracked("ipca_paper/fit.py", max_factors=IPCA["max_factors"]),
    log:
        f"{LOGS}/ipca/factors/{{specification}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    script:
        "../scripts/ipca_paper/fit.py"


rule ipca_observed:
    input:
        sample=f"{IPCA_RESULTS}/samples/monthly.parquet",
        returns=ipca_years("monthly"),
        periods=ipca_years("periods"),
        days=ipca_years("days"),
        index_close=series("index_close", optional=True),
        factors=series("factors", optional=True),
        momentum=series("momentum", optional=True),
        vix=series("vix", optional=True),
        recession=series("recession", optional=True),
        intermediary=series("intermediary", optional=True),
    output:
        observed=f"{IPCA_RESULTS}/observed.parquet",
    params:
        settings=tracked("ipca_paper/observed.py", weights=IPCA["factor_weights"]),
    log:
        f"{LOGS}/ipca/observed.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    script:
        "../scripts/ipca_paper/observed.py"


rule ipca_attribution:
    input:
        sample=f"{IPCA_RESULTS}/samples/daily.parquet",
        returns=ipca_years("daily"),
        surface=market("surface", optional=True) if IPCA["surface"] == "vendor" else [],
    output:
        attribution=f"{IPCA_RESULTS}/attribution.parquet",
    params:
        settings=tracked("ipca_paper/attribution.py", index=config["index"]),
    log:
        f"{LOGS}/ipca/attribution.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(15),
    script:
        "../scripts/ipca_paper/attribution.py"
