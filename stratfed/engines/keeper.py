"""Runs one program, and ends it with all its descendants when standard input closes.

The launcher holds the other end of that pipe, so this works even if the launcher is killed.
Usage: keeper GRACE_SECONDS FOLDER_TO_REMOVE_OR_EMPTY PROGRAM [ARGUMENT ...]
"""

import contextlib
import ctypes
import select
import shutil
import signal
import subprocess
import sys

import psutil

PR_SET_CHILD_SUBREAPER = 36


def keep(grace_s: float, scratch: str, command: list[str]) -> int:
    if sys.platform == "linux":  # Flower and Ray detach their children: adopt any orphan
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    stopping: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, frame: stopping.append(number))
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    while child.poll() is None and not stopping and not select.select([0], [], [], 0.05)[0]:
        pass
    abandoned = child.poll() is None
    family = psutil.Process().children(recursive=True)
    if grace_s:
        child.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(grace_s)
    while family := {*family, *psutil.Process().children(recursive=True)}:
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        family = psutil.wait_procs(family, timeout=0.05)[1]
    if abandoned and scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    return 1 if abandoned else child.returncode


if __name__ == "__main__":
    sys.exit(keep(float(sys.argv[1]), sys.argv[2], sys.argv[3:]))
