"""A worker process. It reads a job a line from standard input, and answers on standard output.

It is run as a script, so that it listens for the end of its parent before it imports anything slow.
"""

import json
import os
import shutil
import signal
import sys
import traceback
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any


def carry_out(game: str, folder: str, settings: dict[str, Any], copy_of: str | None) -> None:
    """Train, or go on from the last save. With `copy_of`, `settings` are changes to that finished run."""
    from sparring.training.api import resume, train
    from sparring.training.loop import Status
    from sparring.training.run import CHECKPOINT

    def progress(status: Status) -> None:
        _say(done=status.done)

    path = Path(folder)
    if copy_of and not path.exists():
        partial = path.with_name(f".{path.name}.partial")
        shutil.copytree(copy_of, partial, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        partial.rename(path)
    if (path / CHECKPOINT).exists():
        resume(path, progress=progress, **(settings if copy_of else {}))
    else:
        if path.exists():  # It was stopped before its first save.
            shutil.rmtree(path)
        train(game, out=path, progress=progress, **settings)


def _say(**news: Any) -> None:
    os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")


def _work(jobs: SimpleQueue[str]) -> None:
    try:
        from sparring.errors import UserError

        while True:
            try:
                carry_out(**json.loads(jobs.get()))
                _say(finished=True)
            except (UserError, OSError) as error:
                _say(error=str(error))
    except BrokenPipeError:
        pass  # The parent has gone.
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def main() -> None:
    """Standard input closes however the parent ends. A run's folder is safe whenever its process dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    jobs: SimpleQueue[str] = SimpleQueue()
    Thread(target=_work, args=(jobs,), daemon=True).start()
    for line in sys.stdin:
        jobs.put(line)
    os._exit(0)


if __name__ == "__main__":
    main()
