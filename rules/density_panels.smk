# Densities and stock prices -> the panels on which the density paper's exhibits are estimated.


include: "functions/density_panels.smk"


PANELS = f"{RESULTS}/panels"
MAIN_METHOD = config["density"]["method"]
TAIL_LEVEL = config["density"]["tail_level"]


HORIZON = dict(
    index=config["index"],
    horizon_days=config["density"]["horizon_days"],
    **paper_settings("nearest_days", "scale_days"),
)
HISTORY = paper_settings("history_months", "min_history_days")
SHOWCASE = paper_settings("tickers", "sectors_shown", "stocks_per_sector")


rule horizon_metrics:
    input:
        densities=all_years("{method}"),
    output:
        metrics=f"{RESULTS}/metrics/{{method}}.parquet",
        weekly=f"{PANELS}/weekly/{{method}}.parquet",
        monthly=f"{PANELS}/monthly/{{method}}.parquet",
    log:
        f"{LOGS}/metrics/{{method}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(15),
    params:
        settings=tracked("density_paper/metrics.py", **HORIZON),
    script:
        "../scripts/density_paper/metrics.py"


rule earnings_panel:
    input:
        densities=all_years("{method}", sample="earnings/"),
        earnings=market("earnings"),
    output:
        panel=f"{PANELS}/earnings/{{method}}.parquet",
    log:
        f"{LOGS}/panels/earnings/{{method}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=tracked(
            "density_paper/earnings_panel.py",
            earnings_days=config["density"]["earnings_days"],
            **HORIZON,
        ),
    script:
        "../scripts/density_paper/earnings_panel.py"


rule forward_returns:
    input:
        prices=market("prices"),
    output:
        panel=f"{PANELS}/returns.parquet",
    log:
        f"{LOGS}/panels/returns.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=tracked("density_paper/forward_returns.py", index=config["index"]),
    script:
        "../scripts/density_paper/forward_returns.py"


rule earnings_returns:
    input:
        prices=market("prices"),
        earnings=market("earnings"),
    output:
        panel=f"{PANELS}/earnings_returns.parquet",
    log:
        f"{LOGS}/panels/earnings_returns.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=tracked(
            "density_paper/earnings_returns.py", earnings_days=config["density"]["earnings_days"]
        ),
    script:
        "../scripts/density_paper/earnings_returns.py"


rule controls:
    input:
        prices=market("prices"),
        bkm=f"{RESULTS}/metrics/bkm.parquet",
        index_close=series("index_close", optional=True),
    output:
        panel=f"{PANELS}/controls.parquet",
    log:
        f"{LOGS}/panels/controls.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        settings=tracked("density_paper/controls.py", index=config["index"], **HISTORY),
    script:
        "../scripts/density_paper/controls.py"


rule stock_tails:
    input:
        prices=market("prices"),
        weekly=f"{PANELS}/weekly/{MAIN_METHOD}.parquet",
    output:
        panel=f"{PANELS}/garch.parquet",
    log:
        f"{LOGS}/panels/garch.log",
    conda:
        "../envs/analysis.yaml"
    threads: 2
    resources:
        mem_mb=growing(3000),
        runtime=growing(30),
    params:
        settings=tracked(
            "density_paper/stock_tails.py",
            tail_level=TAIL_LEVEL,
            **HISTORY,
            **paper_settings("garch_refit_months", "garch_forecast_days"),
        ),
    script:
        "../scripts/density_paper/stock_tails.py"


rule crash_risk:
    input:
        prices=market("prices"),
        index_close=series("index_close", optional=True),
    output:
        panel=f"{PANELS}/crash.parquet",
    log:
        f"{LOGS}/panels/crash.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=tracked(
            "density_paper/crash.py",
            index=config["index"],
            horizons=sorted(
                {
                    config["density_paper"]["crash_months"],
                    *config["density_paper"]["crash_horizons"],
                }
            ),
            **paper_settings("min_index_model_days", "min_crash_days"),
        ),
    script:
        "../scripts/density_paper/crash.py"


rule pits:
    input:
        **{method: all_years(method) for method in DENSITY_METHODS},
        activity=expand(rules.activity.output.activity, year=YEARS),
        prices=market("prices", optional=True),
        index_close=series("index_close", optional=True),
        sectors=market("sectors", optional=True),
        settlements=market("settlements", optional=True),
    output:
        pits=f"{PANELS}/pits.parquet",
    log:
        f"{LOGS}/panels/pits.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        settings=tracked(
            "density_paper/pits.py",
            methods=DENSITY_METHODS,
            index=config["index"],
            horizon_days=config["density"]["horizon_days"],
            showcase=SHOWCASE,
        ),
    script:
        "../scripts/density_paper/pits.py"
