"""Room for out-of-fold predictions: memory first, and then a temporary file."""

import shutil
import tempfile
import weakref
from typing import IO

import numpy as np

from fitrank.errors import ConfigError, FitRankError
from fitrank.metrics import Output


class Store:
    MEMORY, DISK = 1_000_000_000, 50_000_000_000

    def __init__(self, n_settings: int, n_rows: int, n_classes: int) -> None:
        # A prediction, and for each class a probability and a margin, at 8 bytes each.
        self._most = n_settings * (n_rows * 8 * (1 + 2 * n_classes) + 1000)
        self._in_memory = self._on_disk = 0
        self._file: IO[bytes] | None = None
        self._mapped: np.memmap | None = None
        if self._most > self.MEMORY:
            room = min(self.DISK, shutil.disk_usage(tempfile.gettempdir()).free // 2)
            if self._most > self.MEMORY + room:
                raise ConfigError(
                    f"The predictions of {n_settings:,} settings for {n_rows:,} rows could take "
                    f"{self._most / 1e9:,.0f} GB, and there is room for {room / 1e9:,.0f} GB. "
                    "Try fewer settings or fewer repeats."
                )

    def keep(self, output: Output) -> Output:
        return Output(**{name: self._place(array) for name, array in output.arrays().items()})

    def _place(self, array: np.ndarray) -> np.ndarray:
        if self._in_memory + array.nbytes <= self.MEMORY:
            self._in_memory += array.nbytes
            return array
        start, stop = self._on_disk, self._on_disk + array.nbytes
        # A setting that gets a second chance in a race is placed again.
        if stop > self._most:
            return array
        try:
            mapped = self._write(array, start)
        except OSError as error:
            raise FitRankError(
                f"Cannot keep the predictions in {tempfile.gettempdir()}: {error.strerror}. "
                "Make room there, or set TMPDIR to another folder."
            ) from error
        self._on_disk = -(-stop // 8) * 8
        return np.ndarray(array.shape, array.dtype, mapped, start)

    def _write(self, array: np.ndarray, start: int) -> np.memmap:
        """Through the file, since a full disk kills a process that writes through a mapping."""
        if self._file is None or self._mapped is None:
            # The mapping keeps the file alive, and nothing is left of it once that is gone.
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._file.truncate(self._most)
            self._mapped = np.memmap(self._file, np.uint8, "r+", shape=self._most)
        self._file.seek(start)
        self._file.write(np.ascontiguousarray(array).data)
        self._file.flush()
        return self._mapped
