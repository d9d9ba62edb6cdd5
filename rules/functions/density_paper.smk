# Inputs and settings for the rules of ../density_paper.smk.


def panel_files(*names):
    return [f"{PANELS}/{name}.parquet" for name in names]


def panel_of_each(kind, methods):
    """Inputs named by method."""
    return {method: f"{PANELS}/{kind}/{method}.parquet" for method in methods}
