# Inputs and settings for the rules of ../stock_options.smk.


def own_characteristics(wildcards):
    if STOCK_OPTIONS["characteristics"] is None:
        return []
    file = Path(STOCK_OPTIONS["characteristics"]).expanduser()
    if not file.is_file():
        refuse(f"stock_options.characteristics: there is no file at {file}.")
    return [str(file)]


def stock_panel_settings(wildcards):
    """The size shows a file that was replaced by an older one, which its time would not."""
    settings = picked(STOCK_OPTIONS, "min_price", "min_stocks", "max_age_days")
    sizes = [Path(file).stat().st_size for file in own_characteristics(wildcards)]
    date_order = config["files"]["date_order"]
    return tracked("stock_options/panel.py", **settings, date_order=date_order) | {"bytes": sizes}
