# Panels -> the density paper's Tables 1-23 and Figures 3-7.


include: "functions/density_paper.smk"


ESTIMATES = f"{RESULTS}/estimates"
ALL_METHODS = config["density"]["methods"]
MONTHLY_TESTS = paper_settings("newey_west_lags", "min_stocks", "min_months")

# Exhibits that differ only in a measure share a rule.
STOCK_QUANTILES = {"table2": "var", "table3": "es", "table4": "lpm"}
PANEL_QUANTILES = {"table6": "var", "table7": "es", "table8": "lpm"}
CRASH_RISK = {
    "table9": dict(crash="ncskew", measure="var"),
    "table10": dict(crash="ncskew", measure="es"),
    "table11": dict(crash="ncskew", measure="lpm"),
    "table12": dict(crash="duvol", measure="var"),
    "table13": dict(crash="duvol", measure="es"),
    "table14": dict(crash="duvol", measure="lpm"),
}
CRASH_BY_METHOD = {"table15": "var", "table16": "es", "table17": "lpm"}
PORTFOLIO_FIGURES = {"figure5": "skew", "figure6": "dvol", "figure7": "avar"}

declare([f"table{number}" for number in range(1, 18)], needs=["prices"])
declare(["table18"])
declare(["table19", "table20", "table21"], needs=["prices"])
declare(["table22", "table23"], needs=["prices", "earnings"])
declare(["figure3"], needs=[] if supplied("index") else ["prices"])
declare(["figure4", *PORTFOLIO_FIGURES], needs=["prices"])


rule table1:
    input:
        chains=[f"{RESULTS}/chains/{year}.parquet" for year in YEARS],
        prices=market("prices"),
    output:
        draft=draft("table1"),
    log:
        f"{LOGS}/table1.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        settings=tracked("density_paper/table1.py", index=config["index"]),
    script:
        "../scripts/density_paper/table1.py"


rule tables2_4:
    input:
        panels=panel_files(f"weekly/{MAIN_METHOD}", "returns", "garch", "controls"),
    output:
        draft=draft("{exhibit}"),
    log:
        f"{LOGS}/{{exhibit}}.log",
    wildcard_constraints:
        exhibit="|".join(STOCK_QUANTILES),
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=lambda wildcards: tracked(
            "density_paper/tables2_4.py",
            method=MAIN_METHOD,
            measure=STOCK_QUANTILES[wildcards.exhibit],
            tail_level=TAIL_LEVEL,
            **paper_settings("min_weeks"),
        ),
    script:
        "../scripts/density_paper/tables2_4.py"


rule r1_by_stock:
    input:
        **panel_of_each("weekly", DENSITY_METHODS),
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
            methods=DENSITY_METHODS,
            tail_level=TAIL_LEVEL,
            **paper_settings("min_weeks", "in_sample_share"),
        ),
    script:
        "../scripts/density_paper/r1.py"


rule table5:
    input:
        fits=rules.r1_by_stock.output.fits,
    output:
        draft=draft("table5"),
    log:
        f"{LOGS}/table5.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked(
            "density_paper/table5.py", **paper_settings("min_weeks", "in_sample_share")
        ),
    script:
        "../scripts/density_paper/table5.py"


rule tables6_8:
    input:
        panels=panel_files(f"weekly/{MAIN_METHOD}", "returns", "garch", "controls"),
    output:
        draft=draft("{exhibit}"),
    log:
        f"{LOGS}/{{exhibit}}.log",
    wildcard_constraints:
        exhibit="|".join(PANEL_QUANTILES),
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=lambda wildcards: tracked(
            "density_paper/tables6_8.py",
            method=MAIN_METHOD,
            measure=PANEL_QUANTILES[wildcards.exhibit],
            tail_level=TAIL_LEVEL,
            **paper_settings("panel_clusters"),
        ),
    script:
        "../scripts/density_paper/tables6_8.py"


rule tables9_14:
    input:
        panels=panel_files(f"monthly/{MAIN_METHOD}", "controls", "crash"),
    output:
        draft=draft("{exhibit}"),
    log:
        f"{LOGS}/{{exhibit}}.log",
    wildcard_constraints:
        exhibit="|".join(CRASH_RISK),
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        settings=lambda wildcards: tracked(
            "density_paper/tables9_14.py",
            method=MAIN_METHOD,
            **CRASH_RISK[wildcards.exhibit],
            months=config["density_paper"]["crash_months"],
            tests=MONTHLY_TESTS,
        ),
    script:
        "../scripts/density_paper/tables9_14.py"


rule tables15_17:
    input:
        **panel_of_each("monthly", DENSITY_METHODS),
        controls=rules.controls.output.panel,
        crash=rules.crash_risk.output.panel,
    output:
        draft=draft("{exhibit}"),
    log:
        f"{LOGS}/{{exhibit}}.log",
    wildcard_constraints:
        exhibit="|".join(CRASH_BY_METHOD),
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=lambda wildcards: tracked(
            "density_paper/tables15_17.py",
            methods=DENSITY_METHODS,
            measure=CRASH_BY_METHOD[wildcards.exhibit],
            horizons=config["density_paper"]["crash_horizons"],
            tests=MONTHLY_TESTS,
        ),
    script:
        "../scripts/density_paper/tables15_17.py"


rule table18:
    input:
        **panel_of_each("monthly", ALL_METHODS),
    output:
        draft=draft("table18"),
    log:
        f"{LOGS}/table18.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked(
            "density_paper/table18.py", methods=ALL_METHODS, **paper_settings("min_stocks")
        ),
    script:
        "../scripts/density_paper/table18.py"


rule sorted_portfolios:
    input:
        **panel_of_each("monthly", ALL_METHODS),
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
            methods=ALL_METHODS,
            **paper_settings("portfolios", "min_stocks"),
        ),
    script:
        "../scripts/density_paper/portfolios.py"


rule table19:
    input:
        portfolios=rules.sorted_portfolios.output.portfolios,
    output:
        draft=draft("table19"),
    log:
        f"{LOGS}/table19.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked("density_paper/table19.py", methods=DENSITY_METHODS, tests=MONTHLY_TESTS),
    script:
        "../scripts/density_paper/table19.py"


rule table20:
    input:
        **panel_of_each("monthly", DENSITY_METHODS),
        returns=rules.forward_returns.output.panel,
    output:
        draft=draft("table20"),
    log:
        f"{LOGS}/table20.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        settings=tracked("density_paper/table20.py", methods=DENSITY_METHODS, tests=MONTHLY_TESTS),
    script:
        "../scripts/density_paper/table20.py"


rule table21:
    input:
        panels=panel_files(f"monthly/{MAIN_METHOD}", "returns", "controls"),
    output:
        draft=draft("table21"),
    log:
        f"{LOGS}/table21.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        settings=tracked("density_paper/table21.py", method=MAIN_METHOD, tests=MONTHLY_TESTS),
    script:
        "../scripts/density_paper/table21.py"


rule table22:
    input:
        **panel_of_each("earnings", DENSITY_METHODS),
        returns=rules.earnings_returns.output.panel,
        sectors=market("sectors", optional=True),
    output:
        draft=draft("table22"),
    log:
        f"{LOGS}/table22.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked(
            "density_paper/table22.py",
            methods=DENSITY_METHODS,
            **SHOWCASE,
            **paper_settings("min_announcements"),
        ),
    script:
        "../scripts/density_paper/table22.py"


rule table23:
    input:
        **panel_of_each("earnings", DENSITY_METHODS),
        returns=rules.earnings_returns.output.panel,
    output:
        draft=draft("table23"),
    log:
        f"{LOGS}/table23.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked(
            "density_paper/table23.py",
            methods=DENSITY_METHODS,
            **paper_settings("earnings_split", "earnings_clusters"),
        ),
    script:
        "../scripts/density_paper/table23.py"


rule figure3:
    input:
        pits=rules.pits.output.pits,
    output:
        draft=draft("figure3"),
    log:
        f"{LOGS}/figure3.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked("density_paper/figure3.py", **paper_settings("tickers", "min_pit_months")),
    script:
        "../scripts/density_paper/figure3.py"


rule figure4:
    input:
        fits=rules.r1_by_stock.output.fits,
    output:
        draft=draft("figure4"),
    log:
        f"{LOGS}/figure4.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked("density_paper/figure4.py", **paper_settings("min_weeks")),
    script:
        "../scripts/density_paper/figure4.py"


rule figures5_7:
    input:
        portfolios=rules.sorted_portfolios.output.portfolios,
    output:
        draft=draft("{exhibit}"),
    log:
        f"{LOGS}/{{exhibit}}.log",
    wildcard_constraints:
        exhibit="|".join(PORTFOLIO_FIGURES),
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=lambda wildcards: tracked(
            "density_paper/figures5_7.py",
            predictor=PORTFOLIO_FIGURES[wildcards.exhibit],
            methods=ALL_METHODS,
            tests=MONTHLY_TESTS,
        ),
    script:
        "../scripts/density_paper/figures5_7.py"
