"""A pool of single-threaded processes. Each one loads this file first, so it imports nothing slow.

joblib's pool, unlike the standard library's, does not run the user's script again in each process.
"""

import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from threading import Thread

import psutil
from joblib.externals.loky import ProcessPoolExecutor

# PYTHONSAFEPATH keeps a file in the current folder from standing in for a library.
_SET_TO_1 = (
    "SPARRING_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "PYTHONSAFEPATH",
)


@contextmanager
def process_pool(size: int) -> Iterator[Executor]:
    """No worker outlives the block, or this process."""
    environment = dict.fromkeys(_SET_TO_1, "1")
    pool = ProcessPoolExecutor(size, initializer=_start_worker, initargs=(os.getpid(),), env=environment)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Training listens for it while there is something to save.
    Thread(target=_exit_with_parent, args=(parent_id,), daemon=True).start()


def _exit_with_parent(parent_id: int) -> None:
    while (parent := psutil.Process().parent()) and parent.pid == parent_id:
        time.sleep(0.2)
    os._exit(1)
