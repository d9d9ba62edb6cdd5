# Inputs and settings for the rules of ../density_panels.smk.


def paper_settings(*keys):
    return {key: config["density_paper"][key] for key in keys}


def all_years(method, sample=""):
    return [f"{RESULTS}/{sample}rnd/{method}/{year}.parquet" for year in YEARS]
