"""Run the main commands as a user would, while another reader keeps opening the runs' files.

    python scripts/tour.py

It is for trying sparring on a new system, and stops at the first command that fails.
"""

import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import Event, Thread
from urllib.request import ProxyHandler, build_opener

SPARRING = [sys.executable, "-m", "sparring"]
OWN_GAME = Path(__file__).parents[1] / "examples" / "tictactoe.py"
RUN = "runs/囲碁 run"  # It needs quoting, and no Western code page can spell it.


def sparring(folder: Path, *words: str, says: str, typed: str = "") -> None:
    began = time.monotonic()
    done = subprocess.run([*SPARRING, *words], cwd=folder, input=typed, capture_output=True, encoding="utf-8")
    if done.returncode or says not in done.stdout or "Traceback" in done.stderr:
        sys.exit(
            f"{words} should say {says!r}. It gave status {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    print(f"ok {time.monotonic() - began:4.0f} s  {words!a}", flush=True)


def keep_reading(folder: Path, stop: Event) -> None:
    """Hold every file open for half of the time, as a sync client might."""
    while not stop.wait(0.1):
        with ExitStack() as held:
            with suppress(OSError):
                for path in folder.rglob("*.*"):
                    with suppress(OSError):
                        held.enter_context(path.open("rb"))
            time.sleep(0.1)


def resume_while_serving(folder: Path) -> None:
    command = [*SPARRING, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            address, browser = json.loads(server.stdout.readline())["url"], build_opener(ProxyHandler({}))
            stop, answers = Event(), []

            def watch() -> None:
                while not stop.wait(0.2):
                    answers.append(browser.open(address + "api/catalogue").read().decode())

            watcher = Thread(target=watch, daemon=True)
            watcher.start()
            sparring(folder, "resume", RUN, "--steps", "60000", says="Trained for")
            if not watcher.is_alive() or "囲碁 run" not in answers[-1]:
                sys.exit("serve did not list the run throughout.")
            stop.set()
            watcher.join()
            print(f"ok serve, which answered {len(answers)} times meanwhile", flush=True)
        finally:
            server.terminate()


def tour(folder: Path) -> None:
    often = "--save-seconds", "0.05"
    sparring(folder, "train", "connect4", "--steps", "30000", *often, "--out", RUN, says="囲碁 run")
    resume_while_serving(folder)
    sparring(folder, "grade", RUN, says="mistakes")
    sparring(folder, "play", RUN, "--save", "game.pdn", typed="4\n4\nquit\n", says="game.pdn")
    sparring(folder, "report", RUN, "--out", "report.html", says="report.html")
    for kind, name in (("html", "page.html"), ("onnx", "agent.onnx")):
        sparring(folder, "export", RUN, "--format", kind, "--out", name, says=f"Wrote {name}")
    own = "--method", "ppo", "--net", "resnet", "--steps", "500"
    sparring(folder, "train", str(OWN_GAME), *own, *often, "--out", "runs/own", says="Trained for")
    sparring(folder, "study", "collapse", "--seeds", "1", "--scale", "0.002", says="The report is")


def main() -> None:
    folder, stop = Path(mkdtemp(prefix="sparring-tour-")), Event()
    print(f"Python {sys.version} on {sys.platform}, in {folder}", flush=True)
    reader = Thread(target=keep_reading, args=(folder / "runs", stop), daemon=True)
    reader.start()
    tour(folder)
    stop.set()
    reader.join()
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
