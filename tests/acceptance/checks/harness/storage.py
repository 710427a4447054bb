"""The cache directory and temporary directories."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(os.environ["ACCEPT_CACHE"]).absolute()


@contextmanager
def create_temporary_directory(parent: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="accept-", dir=parent) as directory:
        yield Path(directory)


def create_cached(path: Path, create: Callable[[Path], object]) -> Path:
    """Returns `path`. If it is missing, `create` writes a file or directory that is then renamed to `path`."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with create_temporary_directory(path.parent) as directory:
            create(directory / path.name)
            if not path.exists():  # A concurrent process may have finished first.
                (directory / path.name).rename(path)
    return path
