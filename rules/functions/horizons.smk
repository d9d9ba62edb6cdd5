# Inputs and settings for the rules of ../horizons.smk.


def horizon_settings(wildcards):
    method = FITTABLE[wildcards.method]
    if not method.has_density:
        refuse(
            f"{method.name} gives no density, so it has no daily panel. Ask for another method's."
        )
    return tracked_shard(
        "densities/horizons.py",
        wildcards,
        horizons=sorted(set(config["density"]["horizons"])),
        filters={} if method.takes_raw_quotes else config["filters"],
    )


def panel_parts(ending):
    """Each year's shards, in the order of their dates."""
    pattern = f"{PANEL_PART}.{ending}"
    return expand(pattern, year=YEARS, shard=range(SHARDS), allow_missing=True)
