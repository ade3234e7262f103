"""What the long campaigns share: an option, a folder, and a verdict."""

import argparse
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harness.workspace import ROOT


class Failure(Exception):
    """Weir did something after which the campaign cannot go on."""


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument(
        "--weir", type=_program, default=ROOT / "bin/weir", metavar="PATH", help="default: this checkout's bin/weir"
    )
    return options


def _program(name: str) -> Path:
    if not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {name}")
    return Path(name).resolve()


def wait_until(done: Callable[[], bool], seconds: float, what: str, pause: float = 0.02) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:.0f} s in vain for {what}")
        time.sleep(pause)


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.most_common()) or "none"


def conduct(name: str, campaign: Callable[[Path], list[str]]) -> int:
    """The campaign returns what went wrong. If anything did, its folder stays as evidence. Returns the exit code."""
    # So that a kill, like Ctrl-C, stops the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix=f"weir-{name}-"))
    try:
        wrong = campaign(folder)
    except Failure as failure:
        wrong = [str(failure)]
    except KeyboardInterrupt:
        wrong = ["interrupted"]
    if wrong:
        print(*(f"FAILED: {line}" for line in wrong), f"the logs are in {folder}", sep="\n")
        return 1
    shutil.rmtree(folder)
    print("ok")
    return 0
