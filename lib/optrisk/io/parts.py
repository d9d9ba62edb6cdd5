"""How a large table is sorted: by day on disk, in a part for each year, and then in memory.

A part is an Arrow file whose record batches each hold one day. Any span of days can then be read
without the rest, however the table was ordered. Names may take the place of the days.
"""

import itertools
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.io.atomic import PathLike
from optrisk.io.categories import stack
from optrisk.io.threads import read_ahead

SPAN_ROWS = 250_000  # Read at a time, unless one day has more.
BUFFER_ROWS = 500_000  # Sorted by day at a time.

_CONTENTS = "contents.json"  # For each part, the day and size of each batch.
_UNDATED = "all"
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False, emit_dictionary_deltas=True)
_READING = pa.ipc.IpcReadOptions(use_threads=False)

Piece: TypeAlias = pd.DataFrame | pa.RecordBatch


def write_parts(pieces: Iterable[Piece], key: str | None, folder: PathLike) -> None:
    """Write a part for each year of the column `key`, or one if it has no dates; then a list."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    writers: dict[str, pa.ipc.RecordBatchFileWriter] = {}
    contents: dict[str, list[tuple[str, int]]] = {}
    vocabulary: dict[str, pd.Index] = {}
    with ExitStack() as files:
        for buffer in read_ahead(_buffers(pieces)):
            rows = pa.concat_batches([_as_batch(piece, vocabulary) for piece in buffer])
            for year, day, batch in _by_key(rows, key):
                if year not in writers:
                    path = f"{folder}/{year}.arrow"
                    writer = pa.ipc.new_file(path, rows.schema, options=_WRITING)
                    writers[year] = files.enter_context(writer)
                writers[year].write_batch(batch)
                contents.setdefault(year, []).append((day, len(batch)))
    (Path(folder) / _CONTENTS).write_text(json.dumps(contents))


def parts_of(folders: Iterable[PathLike], first: int, last: int) -> list[Path]:
    """The parts that serve the years `first` to `last`."""
    return [
        part
        for folder in folders
        for part in sorted(Path(folder).glob("*.arrow"))
        if part.stem == _UNDATED or first <= int(part.stem) <= last
    ]


def read_parts(parts: Sequence[PathLike]) -> pd.DataFrame:
    return stack([_frame(_read_batches(part)) for part in parts]).reset_index(drop=True)


def spans(parts: Sequence[PathLike], rows: int | None = None) -> Iterator[pd.DataFrame]:
    """The rows of `parts` by rising day, about so many `rows` at a time, in whole days."""
    return (stack(list(map(_frame, batches))) for batches in _spans(parts, rows or SPAN_ROWS))


def sorted_rows(
    pieces: Iterable[Piece], order: Sequence[tuple[str, str]], folder: PathLike
) -> Iterator[pa.RecordBatch]:
    """Whole days in `order`, whose first column is the date. The rows pass through `folder`."""
    shutil.rmtree(folder, ignore_errors=True)  # A killed job leaves it behind.
    try:
        write_parts(pieces, order[0][0], folder)
        days = _spans(list(Path(folder).glob("*.arrow")), SPAN_ROWS)
        yield from (pa.concat_batches(batches).sort_by(order) for batches in days)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _spans(parts: Sequence[PathLike], size: int) -> Iterator[list[pa.RecordBatch]]:
    batches = sorted(
        (day, number, position, rows)
        for number, part in enumerate(map(Path, parts))
        for position, (day, rows) in enumerate(
            json.loads(part.with_name(_CONTENTS).read_text())[part.stem]
        )
    )
    span: dict[int, list[int]] = {}
    held = 0
    for day, of_day in itertools.groupby(batches, key=lambda batch: batch[0]):
        for _, number, position, rows in of_day:
            span.setdefault(number, []).append(position)
            held += rows
        if held >= size or day == batches[-1][0]:
            yield [_read_batches(parts[number], span[number]) for number in sorted(span)]
            span, held = {}, 0


def _buffers(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    buffer: list[Piece] = []
    for piece in filter(len, pieces):
        buffer.append(piece)
        if sum(map(len, buffer)) >= BUFFER_ROWS:
            yield buffer
            buffer = []
    if buffer:
        yield buffer


def _as_batch(piece: Piece, vocabulary: dict[str, pd.Index]) -> pa.RecordBatch:
    """An Arrow file's dictionaries may only grow, so labels are coded in a growing `vocabulary`."""
    if isinstance(piece, pa.RecordBatch):
        return piece
    columns = {}
    for name, column in piece.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            labels = column.array
            known = vocabulary.get(name, labels.categories)
            known = vocabulary[name] = known.append(labels.categories.difference(known))
            ranks = pa.array(known.get_indexer(labels.categories), pa.int32())
            codes = ranks.take(pa.array(labels.codes, mask=labels.isna()))
            cells = pa.DictionaryArray.from_arrays(codes, pa.array(known.tolist(), pa.string()))
        else:
            cells = pa.array(column, from_pandas=column.dtype != float)  # NaN may stay NaN.
        columns[name] = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return pa.record_batch(columns)


def _by_key(rows: pa.RecordBatch, key: str | None) -> Iterator[tuple[str, str, pa.RecordBatch]]:
    """The part's name, the day or name, and its rows."""
    if key is None:
        yield _UNDATED, _UNDATED, rows
        return
    codes, values = pd.factorize(rows[key].to_numpy(zero_copy_only=False), sort=True)
    if (np.diff(codes) < 0).any():
        # Narrow codes get NumPy's radix sort.
        rows = rows.take(np.argsort(codes.astype(np.min_scalar_type(len(values))), kind="stable"))
    is_dated, counts = values.dtype.kind == "M", np.bincount(codes)
    names = map(str, values.astype("datetime64[D]") if is_dated else values)
    for name, stop, count in zip(names, counts.cumsum(), counts, strict=True):
        yield name[:4] if is_dated else _UNDATED, name, rows.slice(stop - count, count)


def _read_batches(part: PathLike, positions: Iterable[int] | None = None) -> pa.RecordBatch:
    with pa.OSFile(str(part)) as file:
        reader = pa.ipc.open_file(file, options=_READING)
        batches = map(reader.get_batch, positions or range(reader.num_record_batches))
        return pa.concat_batches(list(batches))


def _frame(batch: pa.RecordBatch) -> pd.DataFrame:
    return batch.to_pandas(split_blocks=True)
