# Densities and stock prices -> the panels on which the density paper's exhibits are estimated.


from optrisk.papers.density.catalogue import accuracy_variants


include: "functions/density_panels.smk"


PANELS, ESTIMATES = f"{RESULTS}/panels", f"{RESULTS}/estimates"
MAIN = method_named(config["density"]["method"])
DENSITIES = [method for method in COMPARED if method.has_density]
TAIL_LEVEL, EARNINGS_DAYS = config["density"]["tail_level"], config["density"]["earnings_days"]
AT_DAYS = {"horizon_days": config["density"]["horizon_days"]}
HORIZON = {
    "horizon": AT_DAYS | paper_settings("nearest_days") | {"tail_level": TAIL_LEVEL},
    "scale": AT_DAYS | paper_settings("scale_days") | {"index": config["index"]},
}
HISTORY = paper_settings("history_months", "min_history_days")
GARCH = HISTORY | paper_settings("garch_refit_months", "garch_forecast_days")
CRASH = paper_settings("min_index_model_days", "min_crash_days", "crash_months", "crash_horizons")
CRASH["horizons"] = sorted({CRASH.pop("crash_months"), *CRASH.pop("crash_horizons")})
SHOWCASE = paper_settings("tickers", "sectors_shown", "stocks_per_sector")


rule horizon_metrics:
    input:
        densities=fits_of("{method}"),
        dividends=market("dividends", optional=True),
    output:
        metrics=f"{RESULTS}/metrics/{{method}}.parquet",
        weekly=f"{PANELS}/weekly/{{method}}.parquet",
        monthly=f"{PANELS}/monthly/{{method}}.parquet",
    log:
        f"{LOGS}/metrics/{{method}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        **limits(megabytes=4000, minutes=120),
    params:
        settings=tracked("density_paper/metrics.py", **HORIZON),
    script:
        "../scripts/density_paper/metrics.py"


rule earnings_panel:
    input:
        densities=fits_of("{method}", sample="earnings/"),
        dividends=market("dividends", optional=True),
        earnings=market("earnings"),
    output:
        panel=f"{PANELS}/earnings/{{method}}.parquet",
    log:
        f"{LOGS}/panels/earnings/{{method}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        **limits(megabytes=2000, minutes=15),
    params:
        settings=tracked("density_paper/earnings_panel.py", earnings_days=EARNINGS_DAYS, **HORIZON),
    script:
        "../scripts/density_paper/earnings_panel.py"


# The rules that use this one share its script, which passes their inputs to the function named.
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
        **limits(megabytes=3000, minutes=30),
    params:
        settings=panel_of("outcomes:forward_returns", index=config["index"]),
    script:
        "../scripts/density_paper/panel.py"


use rule forward_returns as earnings_returns with:
    input:
        prices=market("prices"),
        earnings=market("earnings"),
    output:
        panel=f"{PANELS}/earnings_returns.parquet",
    log:
        f"{LOGS}/panels/earnings_returns.log",
    params:
        settings=panel_of("outcomes:earnings_returns", earnings_days=EARNINGS_DAYS),


use rule forward_returns as controls with:
    input:
        prices=market("prices"),
        bkm=f"{RESULTS}/metrics/bkm.parquet",
        index_close=series("index_close", optional=True),
    output:
        panel=f"{PANELS}/controls.parquet",
    log:
        f"{LOGS}/panels/controls.log",
    params:
        settings=panel_of("controls:controls", index=config["index"], **HISTORY),


use rule forward_returns as stock_tails with:
    input:
        prices=market("prices"),
        wanted=f"{PANELS}/weekly/{MAIN.folder}.parquet",
    output:
        panel=f"{PANELS}/garch.parquet",
    log:
        f"{LOGS}/panels/garch.log",
    threads: 2
    params:
        settings=panel_of("stock_tails:stock_tails", tail_level=TAIL_LEVEL, jobs=None, **GARCH),


use rule forward_returns as crash_risk with:
    input:
        prices=market("prices"),
        index_close=series("index_close", optional=True),
    output:
        panel=f"{PANELS}/crash.parquet",
    log:
        f"{LOGS}/panels/crash.log",
    params:
        settings=panel_of("crash:crash_panel", index=config["index"], **CRASH),


rule pits:
    input:
        **{f"fits{n}": fits_of(method.folder) for n, method in enumerate(DENSITIES)},
        activity=each_year("activity/{year}.parquet"),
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
        **limits(megabytes=4000, minutes=30),
    params:
        settings=tracked(
            "density_paper/pits.py",
            methods=[method.name for method in DENSITIES],
            index=config["index"],
            horizon_days=config["density"]["horizon_days"],
            showcase=SHOWCASE,
        ),
    script:
        "../scripts/density_paper/pits.py"


rule option_statistics:
    input:
        chains=each_year("chains/{year}.parquet"),
    output:
        panel=f"{PANELS}/options.parquet",
    log:
        f"{LOGS}/panels/options.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        **limits(megabytes=3000, minutes=15),
    params:
        settings=tracked("density_paper/option_statistics.py", index=config["index"]),
    script:
        "../scripts/density_paper/option_statistics.py"


rule variant_fits:
    input:
        truth=market("truth"),
        chains=each_year("chains/{year}.parquet"),
    output:
        fits=f"{PANELS}/variants/{{method}}.parquet",
    log:
        f"{LOGS}/panels/variants/{{method}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=3000, minutes=60),
    params:
        settings=lambda wildcards: tracked_fit(
            "density_paper/variant_fits.py", FITTABLE[wildcards.method], tail_level=TAIL_LEVEL
        ),
    script:
        "../scripts/density_paper/variant_fits.py"


rule beside_truth:
    input:
        truth=market("truth"),
        chains=each_year("chains/{year}.parquet"),
        fits=[file for method in COMPARED for file in fits_of(method.folder)],
        variants=expand(rules.variant_fits.output.fits, method=accuracy_variants(config)),
    output:
        panel=f"{PANELS}/truth.parquet",
    log:
        f"{LOGS}/panels/truth.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        **limits(megabytes=3000, minutes=15),
    params:
        settings=tracked("density_paper/truth.py", index=config["index"]),
    script:
        "../scripts/density_paper/truth.py"


use rule forward_returns as r1_by_stock with:
    input:
        panels=[f"{PANELS}/weekly/{method.folder}.parquet" for method in DENSITIES],
        returns=rules.forward_returns.output.panel,
    output:
        panel=f"{ESTIMATES}/r1.parquet",
    log:
        f"{LOGS}/estimates/r1.log",
    params:
        settings=panel_of(
            "r1:r1_by_stock",
            {"panels": [method.name for method in DENSITIES]},
            tail_level=TAIL_LEVEL,
            **paper_settings("min_weeks", "in_sample_share"),
        ),


use rule forward_returns as sorted_portfolios with:
    input:
        panels=[f"{PANELS}/monthly/{method.folder}.parquet" for method in COMPARED],
        returns=rules.forward_returns.output.panel,
    output:
        panel=f"{ESTIMATES}/portfolios.parquet",
    log:
        f"{LOGS}/estimates/portfolios.log",
    params:
        settings=panel_of(
            "portfolios:portfolio_returns",
            {"panels": config["density"]["methods"]},
            **paper_settings("portfolios", "min_stocks"),
        ),


rule heston_losses:
    output:
        losses=f"{RESULTS}/heston/{{method}}.parquet",
    log:
        f"{LOGS}/heston/{{method}}.log",
    wildcard_constraints:
        method=one_of(folder for folder, method in FITTABLE.items() if method.has_density),
    # The simulation behind Figures 1 and 2 starts first and compiles each method, which two fits
    # side by side would both do.
    priority: 1
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=2000, minutes=20),
    params:
        settings=lambda wildcards: tracked_fit(
            "density_paper/heston.py",
            FITTABLE[wildcards.method],
            seed=config["seed"],
            **config["heston"],
        ),
    script:
        "../scripts/density_paper/heston.py"
