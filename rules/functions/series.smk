# Inputs and settings for the rules of ../series.smk.


def download_of(name):
    """Another address gets another file, so that no download is ever replaced."""
    return f"{DOWNLOADS}/{name}-{hashlib.sha256(URLS[name].encode()).hexdigest()[:10]}"


def public_series():
    """The file of each series. Real series would mean nothing beside a simulated market."""
    if SOURCE == "simulated":
        return {}
    try:
        own = series_files(FILES["series"], config["index"])
    except InputError as error:
        refuse(error)
    files = {name: download_of(name) for name in URLS} | own
    return {name: file for name, file in files.items() if not supplied(name)}
