# Inputs and settings for the rules of ../stock_options.smk.

from optrisk.market.files.survey import stamp_of


def own_characteristics(wildcards):
    if STOCK_OPTIONS["characteristics"] is None:
        return []
    file = Path(STOCK_OPTIONS["characteristics"]).expanduser()
    if not file.is_file():
        refuse(f"stock_options.characteristics: there is no file at {file}.")
    return [str(file)]


def stock_panel_settings(wildcards):
    settings = picked(STOCK_OPTIONS, "min_price", "min_stocks", "max_age_days")
    stamps = [stamp_of(file, {}) for file in own_characteristics(wildcards)]
    date_order = config["files"]["date_order"]
    return tracked("stock_options/panel.py", **settings, date_order=date_order) | {"files": stamps}
