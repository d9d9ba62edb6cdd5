"""Quotes -> filtered chains -> densities and their metrics, a year at a time."""


include: "functions/densities.smk"


rule activity:
    input:
        quotes=market("quotes", [0]),
    output:
        activity=f"{RESULTS}/activity/{{year}}.parquet",
    log:
        f"{LOGS}/activity/{{year}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=2000, minutes=15),
    params:
        settings=tracked("densities/activity.py"),
    script:
        "../scripts/densities/activity.py"


rule chains:
    input:
        quotes=market("quotes", [0]),
        activity=lambda wildcards: expand(
            rules.activity.output.activity, year=years_around(wildcards, [-1, 0])
        ),
        members=market("members", [0], optional=True),
        dividends=market("dividends", [-1, 0], optional=True),
        # December's windows lead up to announcements in the next year.
        earnings=branch(
            lambda wildcards: bool(wildcards.sample), then=market("earnings", [0, 1]), otherwise=[]
        ),
    output:
        chains=f"{RESULTS}/{{sample}}chains/{{year}}.parquet",
        counts=f"{RESULTS}/{{sample}}chains/{{year}}.filters.csv",
        skipped=f"{RESULTS}/{{sample}}chains/{{year}}.skipped.csv",
    log:
        f"{LOGS}/{{sample}}chains/{{year}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=2000, minutes=20),
    params:
        settings=chain_settings,
    script:
        "../scripts/densities/chains.py"


FITS = f"{RESULTS}/{{sample}}rnd/{{method}}/{{year}}"
SHARD = FITS if SHARDS == 1 else f"{FITS}.shard{{shard}}"
kept = temp if SHARDS > 1 else str


rule densities:
    input:
        chains=rules.chains.output.chains,
        quotes=raw_quotes,
        dividends=market("dividends", [-1, 0], optional=True),
    output:
        densities=kept(f"{SHARD}.parquet"),
        skipped=kept(f"{SHARD}.skipped.csv"),
    log:
        SHARD.replace(RESULTS, LOGS, 1) + ".log",
    conda:
        "../envs/core.yaml"
    threads: config["density"]["threads"]
    resources:
        **limits(megabytes=3000, minutes=60),
    params:
        settings=lambda wildcards: tracked_shard("densities/fit.py", wildcards),
    script:
        "../scripts/densities/fit.py"


if SHARDS > 1:

    rule join_shards:
        input:
            parts=expand(f"{SHARD}.parquet", shard=range(SHARDS), allow_missing=True),
            skipped=expand(f"{SHARD}.skipped.csv", shard=range(SHARDS), allow_missing=True),
        output:
            whole=f"{FITS}.parquet",
            skipped=f"{FITS}.skipped.csv",
        log:
            f"{LOGS}/{{sample}}rnd/{{method}}/{{year}}.log",
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=2000, minutes=20),
        params:
            settings=tracked("densities/join.py"),
        script:
            "../scripts/densities/join.py"
