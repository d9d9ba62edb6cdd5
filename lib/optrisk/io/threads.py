"""Work on the next pieces of a table in other threads, while the caller has the present one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 2  # Each holds a piece in memory.


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """`items`, each made in another thread while the caller works on the one before."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with the next few results under way."""
    with ThreadPoolExecutor(_THREADS) as threads:
        coming: deque[Future[Result]] = deque()
        for item in items:
            coming.append(threads.submit(work, item))
            if len(coming) > _THREADS:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
