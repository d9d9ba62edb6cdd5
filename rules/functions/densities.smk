# Inputs and settings for the rules of ../densities.smk.


def raw_quotes(wildcards):
    return market("quotes", [0])(wildcards) if FITTABLE[wildcards.method].takes_raw_quotes else []


def chain_settings(wildcards):
    settings = {name: config[name] for name in ("index", "filters", "stocks", "as_published")}
    for name in ("horizon_days", "earnings_days" if wildcards.sample else "every_day"):
        settings[name] = config["density"][name]
    if settings.get("every_day"):  # Every expiry is fitted, so a new horizon refits none.
        del settings["horizon_days"]
    return tracked("densities/chains.py", futures=FUTURES, **settings)
