"""Writing a .npz file whose arrays arrive a few rows at a time, and may not fit in memory."""

import gzip
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

FAST, SMALL = 1, 4  # levels of compression


class NpzWriter:
    """Each array waits in a file of its own, as its header must give its length."""

    def __init__(self, scratch: Path) -> None:
        """`scratch` is a folder for it to make."""
        scratch.mkdir()
        self.rows = 0
        self._scratch = scratch
        self._empty: dict[str, np.ndarray] = {}  # each array's type and the shape of its rows

    def add(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, array in arrays.items():
            self._empty[name] = array[:0].copy()
            with gzip.open(self._scratch / name, "ab", FAST) as waiting:
                waiting.write(array.tobytes())
        self.rows += len(array)

    def finish(self) -> Path:
        """Return the whole file, which is in the scratch folder."""
        path = self._scratch / "whole.npz"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=SMALL) as archive:
            for name, empty in self._empty.items():
                header = np.lib.format.header_data_from_array_1_0(empty)
                header["shape"] = self.rows, *empty.shape[1:]
                with (
                    archive.open(f"{name}.npy", "w", force_zip64=True) as member,
                    gzip.open(self._scratch / name) as waiting,
                ):
                    np.lib.format.write_array_header_1_0(member, header)
                    shutil.copyfileobj(waiting, member)
                (self._scratch / name).unlink()
        return path
