"""Stocks' option quotes -> hedged returns -> a panel with their densities -> IPCA forecasts."""

from optrisk.papers.entry import picked


include: "functions/stock_options.smk"


STOCK_OPTIONS = config["stock_options"]
STOCK_RESULTS = f"{RESULTS}/stock_options"


# One job for all years: with few stocks, a job a year would spend its time on starting.
rule stock_option_returns:
    input:
        quotes=market("quotes"),
        prices=market("prices"),
        dividends=market("dividends", optional=True),
    output:
        returns=f"{STOCK_RESULTS}/returns.parquet",
        remarks=f"{STOCK_RESULTS}/remarks.parquet",
    log:
        f"{LOGS}/stock_options/returns.log",
    conda:
        "../envs/core.yaml"
    threads: config["density"]["threads"]
    resources:
        **limits(megabytes=4000, minutes=240),
    params:
        settings=tracked(
            "stock_options/returns.py",
            years=YEARS,
            index=config["index"],
            futures=FUTURES,
            max_strike_gap=STOCK_OPTIONS["max_strike_gap"],
        ),
    script:
        "../scripts/stock_options/returns.py"


rule stock_option_panel:
    input:
        returns=f"{STOCK_RESULTS}/returns.parquet",
        densities=f"{RESULTS}/metrics/{method_named(config['density']['method']).folder}.parquet",
        prices=market("prices"),
        own=own_characteristics,
    output:
        panel=f"{STOCK_RESULTS}/panel.parquet",
        excluded=f"{STOCK_RESULTS}/excluded.parquet",
    log:
        f"{LOGS}/stock_options/panel.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=3000, minutes=15),
    params:
        settings=stock_panel_settings,
    script:
        "../scripts/stock_options/panel.py"


rule stock_option_models:
    input:
        panel=f"{STOCK_RESULTS}/panel.parquet",
    output:
        r2=f"{STOCK_RESULTS}/r2.parquet",
        forecasts=f"{STOCK_RESULTS}/forecasts.parquet",
    log:
        f"{LOGS}/stock_options/models.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        **limits(megabytes=2000, minutes=60),
    params:
        settings=tracked(
            "stock_options/models.py",
            **picked(STOCK_OPTIONS, "factors", "max_factors", "first_window_months"),
        ),
    script:
        "../scripts/stock_options/models.py"
