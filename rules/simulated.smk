"""The simulated market: every table and series, and the true densities' metrics."""

from optrisk.workflow.sources import SIMULATED_SERIES, SIMULATED_TABLES

SIMULATED = config["simulated"]
SIMULATED_ECONOMY = {
    "seed": config["seed"],
    "variance_premium": SIMULATED["variance_premium"],
    "jump_premium": SIMULATED["jump_premium"],
}
SIMULATED_MARKET = SIMULATED_ECONOMY | {
    "index": config["index"],
    "stocks": SIMULATED["stocks"],
    "skew_mispricing": SIMULATED["skew_mispricing"],
}

if SOURCE == "simulated":

    rule simulate_year:
        output:
            **{table: f"{DATA}/{table}/{{year}}.parquet" for table in SIMULATED_TABLES},
        log:
            f"{LOGS}/simulated/{{year}}.log",
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=3000, minutes=30),
        params:
            settings=tracked(
                "simulated/year.py",
                market=SIMULATED_MARKET,
                stock_days=SIMULATED["stock_days"],
                earnings_days=(
                    config["density"]["earnings_days"]
                    if SIMULATED["stock_days"] == "study"
                    else []
                ),
                stock_months=SIMULATED["stock_months"],
                strike_density=SIMULATED["strike_density"],
            ),
        script:
            "../scripts/simulated/year.py"

    rule simulate_truth:
        output:
            truth=f"{DATA}/truth/{{year}}.parquet",
        log:
            f"{LOGS}/simulated/truth/{{year}}.log",
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=2000, minutes=10),
        params:
            settings=tracked(
                "simulated/truth.py",
                market=SIMULATED_MARKET,
                stock_months=SIMULATED["stock_months"],
                tail_level=config["density"]["tail_level"],
            ),
        script:
            "../scripts/simulated/truth.py"

    rule simulate_series:
        output:
            **{name: f"{DATA}/series/{name}.parquet" for name in SIMULATED_SERIES},
        log:
            f"{LOGS}/simulated/series.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=1000, minutes=5),
        params:
            settings=tracked("simulated/series.py", last_year=YEARS[-1], **SIMULATED_ECONOMY),
        script:
            "../scripts/simulated/series.py"
