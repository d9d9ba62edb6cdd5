# Inputs and settings for the rules of ../ipca_panels.smk.


def ipca_files(folder, names):
    return [f"{IPCA_RESULTS}/{folder}/{name}.parquet" for name in names]


def ipca_years(name):
    return ipca_files(f"returns/{name}", YEARS)


def index_quotes(wildcards):
    """The year's quotes and the next's, in whose January the last returns end."""
    if "index" not in SOURCES.supplied:
        refuse(SOURCES.lacking(["index"]))
    return market("quotes", [0, 1])(wildcards)


def observed_series(wildcards):
    """Each public series' file, if the source supplies it and the output is to hold it."""
    named = OBSERVED_SERIES if wildcards.observed == "observed" else wildcards.observed.split("+")
    return {
        name: series(name, optional=True)(wildcards) if name in named else []
        for name in OBSERVED_SERIES
    }
