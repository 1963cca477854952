"""Time and peak memory of one job, in a process of its own."""

import json
import multiprocessing
import resource
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

COMMAND = Path(sysconfig.get_path("scripts"), "fewlabel")
GIGABYTES = 1e-9 if sys.platform == "darwin" else 1024e-9

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["benchmarks.commands"])

# A child's peak memory starts at its parent's, so a bare Python starts the command.
_WATCH = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]))
"""


def apart(measure, *arguments, limit=None):
    """The dictionary that `measure` returns, with the process's peak memory; None past `limit` seconds."""
    with _processes.Pool(1) as pool:
        try:
            return pool.apply_async(_with_memory, (measure, *arguments)).get(limit)
        except multiprocessing.TimeoutError:
            return None


def _with_memory(measure, *arguments):
    return measure(*arguments) | {"gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * GIGABYTES}


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def command(words, folder):
    watch = [sys.executable, "-c", _WATCH, COMMAND, *words.split()]
    seconds, peak = json.loads(subprocess.run(watch, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)
    return {"seconds": seconds, "gigabytes": peak * GIGABYTES}


def cost(result):
    if result is None:
        return "stopped"
    seconds = result["seconds"]
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f} / {result['gigabytes']:.1f}"
