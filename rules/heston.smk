# Figures 1 and 2: every method on noisy samples of Heston prices. They need no market data.

declare(["figure1", "figure2"])


rule heston_losses:
    output:
        losses=f"{RESULTS}/heston/{{method}}.parquet",
    log:
        f"{LOGS}/heston/{{method}}.log",
    wildcard_constraints:
        method="|".join(name for name in METHODS if METHODS[name].has_density),
    # These start first and compile each method, which two fits side by side would both do.
    priority: 1
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        settings=lambda wildcards: tracked(
            "heston/losses.py",
            modules=[METHODS[wildcards.method].module],
            method=wildcards.method,
            options=config.get(wildcards.method, {}),
            seed=config["seed"],
            **config["heston"],
        ),
    script:
        "../scripts/heston/losses.py"


rule heston_figure:
    input:
        losses=expand(rules.heston_losses.output.losses, method=DENSITY_METHODS),
    output:
        draft=draft("{name}"),
    log:
        f"{LOGS}/{{name}}.log",
    wildcard_constraints:
        name="figure1|figure2",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=tracked("heston/figure.py"),
    script:
        "../scripts/heston/figure.py"
