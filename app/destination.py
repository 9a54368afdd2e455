"""Where a calibration goes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..config import EyelineError

REPORT_ENDINGS = ".report.png", ".refused.png"


class Destination:
    """A file to write. That it can be written is checked at once, so that no work is done in vain."""

    def __init__(self, path: Path, *, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        with self._writing():
            if path.is_dir():
                raise EyelineError(f"{path} is a folder; --out takes a file's name")
            if path.exists() and not overwrite:
                raise FileExistsError
            if not path.parent.exists():
                path.parent.mkdir(parents=True)
            tempfile.TemporaryFile(dir=path.parent).close()

    def write(self, data: bytes) -> None:
        with self._writing(), self.path.open("wb" if self._overwrite else "xb") as file:
            file.write(data)

    def write_report(self, png: bytes, *, refused: bool) -> Path:
        """A refusal has a name of its own, so that it leaves an earlier calibration's report alone."""
        path = self.path.with_name(self.path.stem + REPORT_ENDINGS[refused])
        Destination(path, overwrite=True).write(png)
        return path

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except FileExistsError:
            raise EyelineError(f"{self.path} is there already; choose another name, or add --overwrite") from None
        except OSError as error:
            raise EyelineError(f"cannot write {self.path}: {error.strerror}") from None
