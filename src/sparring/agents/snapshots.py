"""Finding the past agents that a run keeps."""

from pathlib import Path

SNAPSHOTS = "snapshots"


def snapshots_in(run: Path) -> dict[int, Path]:
    """By their steps, oldest first."""
    files = (run / SNAPSHOTS).glob("*.safetensors")
    return dict(sorted((int(file.stem), file) for file in files if file.stem.isdecimal()))
