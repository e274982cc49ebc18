"""Put a run's files in a folder, without ever overwriting one of the user's."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

RECORD = "splinestudy-run.json"  # the run's settings, and a checksum of each file that it wrote


@contextmanager
def staged(folder: Path, settings: Mapping[str, Any]) -> Iterator[Path]:
    """Give an empty folder to write in. On success its files replace the last run's in `folder`.

    Any file that the last run's record does not list, or that has changed since, is the user's.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _replaceable(folder, settings["paper"], {"summary.csv"})  # refuse before the slow part
    with TemporaryDirectory(prefix=".splinestudy-", dir=folder) as name:
        new = Path(name)
        yield new
        checksums = {path.name: _checksum(path) for path in sorted(new.iterdir())}
        record = json.dumps({**settings, "files": checksums}, indent=2)
        (new / RECORD).write_text(record + "\n", encoding="utf-8")
        # In this order, the folder's record lists all our files wherever an interrupt falls.
        for path in _replaceable(folder, settings["paper"], set(checksums)):
            path.unlink()
        for file in [RECORD, *checksums]:
            (new / file).replace(folder / file)


def _replaceable(folder: Path, paper: str, wanted: set[str]) -> list[Path]:
    """The last run's files. Refuse another paper's folder, and a user's file of a wanted name."""
    listed = {}
    if (folder / RECORD).exists():
        try:
            record = json.loads((folder / RECORD).read_bytes())
            owner = record["paper"]
            listed = dict(record["files"])
        except (ValueError, KeyError, TypeError):
            raise FileExistsError(f"{folder / RECORD} is not a run's record: move it") from None
        if owner != paper:
            raise FileExistsError(f"{folder} holds the results of {owner}: choose another folder")
    ours = []
    for path in folder.iterdir():
        if path.name in listed and path.is_file() and _checksum(path) == listed[path.name]:
            ours.append(path)
        elif path.name in wanted:
            raise FileExistsError(f"{path} is not as this command wrote it: move it first")
    return ours


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
