# Densities and stock prices -> the panels on which the density paper's exhibits are estimated.


from functools import partial

from optrisk.papers.entry import picked

paper_settings = partial(picked, config["density_paper"])
DENSITIES = [method for method in COMPARED if method.has_density]
ESTIMATES = f"{RESULTS}/estimates"
PANELS = f"{RESULTS}/panels"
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
        densities=fits_of("{method}"),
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
        densities=fits_of("{method}", sample="earnings/"),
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
        weekly=f"{PANELS}/weekly/{method_named(config['density']['method']).folder}.parquet",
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
        mem_mb=growing(4000),
        runtime=growing(30),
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
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        settings=tracked("density_paper/option_statistics.py", index=config["index"]),
    script:
        "../scripts/density_paper/option_statistics.py"


rule beside_truth:
    input:
        truth=market("truth"),
        chains=each_year("chains/{year}.parquet"),
        fits=[file for method in COMPARED for file in fits_of(method.folder)],
    output:
        panel=f"{PANELS}/truth.parquet",
    log:
        f"{LOGS}/panels/truth.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        settings=tracked("density_paper/truth.py", index=config["index"]),
    script:
        "../scripts/density_paper/truth.py"


rule r1_by_stock:
    input:
        implied=[f"{PANELS}/weekly/{method.folder}.parquet" for method in DENSITIES],
        returns=rules.forward_returns.output.panel,
    output:
        fits=f"{ESTIMATES}/r1.parquet",
    log:
        f"{LOGS}/estimates/r1.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=tracked(
            "density_paper/r1.py",
            methods=[method.name for method in DENSITIES],
            tail_level=TAIL_LEVEL,
            **paper_settings("min_weeks", "in_sample_share"),
        ),
    script:
        "../scripts/density_paper/r1.py"


rule sorted_portfolios:
    input:
        implied=[f"{PANELS}/monthly/{method.folder}.parquet" for method in COMPARED],
        returns=rules.forward_returns.output.panel,
    output:
        portfolios=f"{ESTIMATES}/portfolios.parquet",
    log:
        f"{LOGS}/estimates/portfolios.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        settings=tracked(
            "density_paper/portfolios.py",
            methods=config["density"]["methods"],
            **paper_settings("portfolios", "min_stocks"),
        ),
    script:
        "../scripts/density_paper/portfolios.py"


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
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        settings=lambda wildcards: tracked_fit(
            "density_paper/heston.py",
            FITTABLE[wildcards.method],
            seed=config["seed"],
            **config["heston"],
        ),
    script:
        "../scripts/density_paper/heston.py"
