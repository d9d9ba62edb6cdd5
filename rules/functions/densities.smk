# Inputs and settings for the rules of ../densities.smk.


def fit_settings(wildcards):
    return tracked_fit(
        "densities/fit.py",
        FITTABLE[wildcards.method],
        shard=int(wildcards.get("shard", 0)),
        shards=SHARDS,
        tail_level=config["density"]["tail_level"],
    )


def chain_settings(wildcards):
    settings = {name: config[name] for name in ("index", "filters", "stocks", "as_published")}
    for name in ("horizon_days", "earnings_days" if wildcards.sample else "every_day"):
        settings[name] = config["density"][name]
    return tracked(
        "densities/chains.py", futures=SOURCE == "files" and config["files"]["futures"], **settings
    )
