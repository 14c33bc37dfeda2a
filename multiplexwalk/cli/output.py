"""The results folder of a run, and its record, run.json."""

import hashlib
import json
import os
import platform
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import multiplexwalk as mw
from multiplexwalk.cli import interrupts

_RECORD = "run.json"
_DRAFT_PREFIX = ".multiplexwalk-draft-"


@contextmanager
def results_folder(out: Path, inputs: Mapping[str, Path] | Iterable[Path]) -> Iterator[Path]:
    """Yield an empty folder whose files replace the earlier run's in `out` if the block succeeds.

    run.json lists a run's files, and only listed files are ever replaced or removed. Enter the
    block before the long work, so that an unusable folder is refused at once.
    """
    out = Path(out).expanduser()
    sources = [Path(path) for path in (inputs.values() if isinstance(inputs, Mapping) else inputs)]
    _refuse_inputs([out / name for name in _earlier_results(out)], sources)
    created = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(out)
    draft = Path(mkdtemp(dir=out, prefix=f"{_DRAFT_PREFIX}{os.getpid()}-"))
    interrupts.drafts.add(draft)
    try:
        yield draft
        _publish(draft, out, sources)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        interrupts.drafts.discard(draft)
        with suppress(OSError):  # rmdir takes only the folders that a failed run left empty
            for folder in created:
                folder.rmdir()


def write_run_record(
    draft: Path, command: str, inputs: Mapping[str, Path], parameters: Mapping[str, Any]
) -> None:
    """Write run.json: the version, each input with its checksum, and every parameter."""
    record = {
        "program": "multiplexwalk",
        "version": mw.__version__,
        "python": platform.python_version(),
        "command": command,
        "inputs": {name: _describe(Path(path)) for name, path in inputs.items()},
        "parameters": dict(parameters),
    }
    _write_json(record, draft / _RECORD)


def _describe(path: Path) -> dict[str, str | None]:
    if not path.is_file():  # a pipe cannot be read a second time
        return {"path": str(path), "sha256": None}
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return {"path": str(path.absolute()), "sha256": checksum}


def _write_json(record: Mapping[str, Any], path: Path) -> None:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    path.write_text(json.dumps(record, indent=2, default=plain) + "\n", encoding="utf-8")


def _earlier_results(out: Path) -> set[Path]:
    """The files that the run.json in `out` lists, as far as they lie inside `out`."""
    try:
        record = json.loads((out / _RECORD).read_bytes())
        listed = record["outputs"] if record["program"] == "multiplexwalk" else []
        return {Path(n) for n in listed if out.resolve() in (out / n).resolve().parents}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _refuse_inputs(targets: Iterable[Path], sources: list[Path]) -> None:
    for target in filter(Path.exists, targets):
        if any(source.exists() and source.samefile(target) for source in sources):
            raise mw.InputError(
                f"{target} is an input, and this run would replace it. Give -o another folder."
            )


def _remove_abandoned_drafts(out: Path) -> None:
    """Clear up after runs that were killed outright."""
    for draft in out.glob(f"{_DRAFT_PREFIX}*"):
        import psutil

        owner = draft.name.removeprefix(_DRAFT_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(draft, ignore_errors=True)


def _publish(draft: Path, out: Path, sources: list[Path]) -> None:
    names = sorted(path.relative_to(draft) for path in draft.rglob("*") if path.is_file())
    record = json.loads((draft / _RECORD).read_bytes())
    _write_json(record | {"outputs": [name.as_posix() for name in names]}, draft / _RECORD)
    earlier = _earlier_results(out)
    _refuse_inputs([out / name for name in names], sources)
    for name in names:
        if (out / name).is_dir() or ((out / name).exists() and name not in earlier):
            raise mw.InputError(
                f"{out / name} is not the result of an earlier run, and this run would replace "
                "it. Move it, or give -o another folder."
            )
    with interrupts.uninterrupted():
        # Folders come first: making one can fail on a full disk, and renaming takes no room.
        for name in names:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        for name in names:
            (draft / name).replace(out / name)
        for name in earlier.difference(names):
            _remove_stale(out, name)


def _remove_stale(out: Path, name: Path) -> None:
    (out / name).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in name.parents[:-1]:
            (out / folder).rmdir()
