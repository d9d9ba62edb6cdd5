# Inputs and settings for the rules of ../densities.smk.


def chain_settings(script, **settings):
    return tracked(
        script,
        index=config["index"],
        filters=config["filters"],
        stocks=config["stocks"],
        as_published=config["as_published"],
        horizon_days=config["density"]["horizon_days"],
        **settings,
    )


def fit_settings(wildcards):
    return tracked_fit(
        "densities/fit.py",
        FITTABLE[wildcards.method],
        shard=int(wildcards.get("shard", 0)),
        shards=SHARDS,
        tail_level=config["density"]["tail_level"],
    )
