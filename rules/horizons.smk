"""Quotes -> a daily panel at constant maturities. No exhibit needs it, and it keeps no density."""


include: "functions/horizons.smk"


PANEL = f"{RESULTS}/horizons/{{method}}"
PANEL_PART = f"{PANEL}/{{year}}" + ("" if SHARDS == 1 else ".shard{shard}")


rule horizons:
    input:
        quotes=market("quotes", [0]),
        dividends=market("dividends", [-1, 0], optional=True),
        earnings=market("earnings") if config["density"]["horizons_with_earnings"] else [],
    output:
        panel=f"{PANEL_PART}.parquet",
        skipped=f"{PANEL_PART}.skipped.csv",
    log:
        PANEL_PART.replace(RESULTS, LOGS, 1) + ".log",
    conda:
        "../envs/core.yaml"
    threads: config["density"]["threads"]
    resources:
        **limits(megabytes=3000, minutes=120),
    params:
        settings=horizon_settings,
    script:
        "../scripts/densities/horizons.py"


rule join_horizons:
    input:
        parts=panel_parts("parquet"),
        skipped=panel_parts("skipped.csv"),
    output:
        whole=f"{PANEL}.parquet",
        skipped=f"{PANEL}.skipped.csv",
    log:
        f"{LOGS}/horizons/{{method}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=4000, minutes=20),
    params:
        settings=tracked("densities/join.py"),
    script:
        "../scripts/densities/join.py"


rule horizons_csv:
    input:
        panel=rules.join_horizons.output.whole,
    output:
        panel=f"{PANEL}.csv",
    log:
        f"{LOGS}/horizons/{{method}}.csv.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=2000, minutes=60),
    params:
        settings=tracked("densities/horizons_csv.py"),
    script:
        "../scripts/densities/horizons_csv.py"
