"""Every method against the simulated market's true densities."""

declare(["accuracy", "accuracy_figure"], needs=["truth"])


rule accuracy:
    input:
        truth=market("truth"),
        chains=expand(rules.chains.output.chains, sample="", year=YEARS),
        fits=expand(f"{FITS}.parquet", sample="", year=YEARS, method=config["density"]["methods"]),
    output:
        draft=draft("{name}"),
    log:
        f"{LOGS}/{{name}}.log",
    wildcard_constraints:
        name="accuracy|accuracy_figure",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(10),
    params:
        settings=tracked(
            "accuracy/exhibit.py", methods=config["density"]["methods"], index=config["index"]
        ),
    script:
        "../scripts/accuracy/exhibit.py"
