"""What every script does around its work."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from optrisk.errors import OptriskError
from optrisk.io.full_disk import naming
from optrisk.io.ownership import keep_records
from optrisk.workflow.short_process import collect_rarely

_BLAS_THREADS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]


@contextmanager
def job(snakemake: Any) -> Iterator[dict[str, Any]]:
    """Yield the rule's settings; keep its log, and report a user's error without a traceback.

    BLAS gets one thread: jobs already fill the cores, and sums then do not depend on `-j`.
    """
    collect_rarely()
    logging.raiseExceptions = False  # On a full disk, the log's own failure would bury the cause.
    logging.getLogger("optrisk").setLevel(logging.INFO)
    logging.captureWarnings(True)
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))  # For libraries loaded from here on.
    try:
        with naming(Path(snakemake.log[0])):
            logging.basicConfig(filename=snakemake.log[0], filemode="w", format="%(message)s")
        with naming(Path(snakemake.output[0])), threadpool_limits(1):
            for output in snakemake.output:
                keep_records(Path(output).parent)
            yield dict(snakemake.params.settings["settings"])
    except (OptriskError, OSError) as error:
        logging.error(error)
        sys.exit(f"Error: {error}")
    except Exception:
        logging.error(traceback.format_exc())
        raise
