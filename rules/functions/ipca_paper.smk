# Inputs and settings for the rules of ../ipca_paper.smk.


def ipca_exhibit_inputs(wildcards):
    exhibit = CATALOGUE[wildcards.exhibit]
    panel = SPECIFICATIONS[exhibit.specification].sample
    files = {
        "returns": ipca_years("monthly"),
        "observed": rules.ipca_observed.output.observed,
        "attribution": rules.ipca_attribution.output.attribution,
        "vix": series("vix", optional=True)(wildcards),
        "sample": ipca_files("samples", [panel]),
        "characteristics": ipca_files("characteristics", [panel]),
        "loadings": ipca_files("loadings", [exhibit.specification]),
        "factors": ipca_files("factors", [exhibit.specification]),
        "performance": ipca_files("performance", NESTED),
    }
    reads = {*exhibit.reads, *(MODEL_FILES if "models" in exhibit.reads else ())}
    return {name: paths for name, paths in files.items() if name in reads}


def ipca_exhibit_settings(wildcards):
    exhibit = CATALOGUE[wildcards.exhibit]
    draws = IPCA["bootstrap_draws"] or (SIMULATED_DRAWS if SOURCE == "simulated" else PAPER_DRAWS)
    known = {**IPCA, "bootstrap_draws": draws, "seed": config["seed"]}
    settings = {name: known[name] for name in exhibit.settings}
    return tracked("ipca_paper/exhibit.py", modules=[exhibit.module], **settings)
