"""Fetch a public series. The file is kept as it came, so that its vintage stays on record."""

import http.client
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike, atomic
from optrisk.market.series import read_series

MAX_BYTES = 50_000_000
TIMEOUT_SECONDS = 60
# FRED answers urllib's own User-Agent and hangs on others. Many other hosts refuse that one.
PLAIN_AGENT_HOSTS = {"fred.stlouisfed.org"}


def download(name: str, url: str, path: PathLike) -> None:
    """Save `url` as `path`, provided that it reads as the series `name`.

    Publishers revise their history, so a file that is already there is never fetched again.
    """
    if Path(path).exists():
        return
    advice = f"Download it yourself into files.series, or set files.series_urls.{name}."
    try:
        headers = {} if urlsplit(url).hostname in PLAIN_AGENT_HOSTS else {"User-Agent": "optrisk"}
        request = urllib.request.Request(url, headers=headers)
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(MAX_BYTES + 1)
            still_due = response.length
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise InputError(f"Could not download {name} from {url}: {error}. {advice}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{url} is over {MAX_BYTES // 10**6} MB, so it is not {name}. {advice}")
    if still_due:
        raise InputError(f"The download of {name} from {url} was cut short. Run it again.")
    with atomic(path) as partial:
        partial.write_bytes(content)
        try:
            read_series(name, partial)
        except InputError as error:
            raise InputError(f"{str(error).replace(str(partial), url)} {advice}") from None
