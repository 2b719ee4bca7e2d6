"""Times campaigns against the baseline. It needs two idle cores. Arguments: the hlslsmith binary, and the folder of the baseline's tools."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from baseline import Baseline, Json

PIPELINES = ["dxc-dxil@1.9.5517", "dxc-spirv@1.9.2602", "fxc@10.0"]
# The baseline has buffers alone.
SAME_PROGRAMS = f"--seed 1 --runs 120 --features wave,types,matrices,functions,memory,intrinsics --on {','.join(PIPELINES)}"
ALL_FEATURES = "--seed 1 --runs 600"
HLSLSMITH, TOOLS = map(Path, sys.argv[1:3])
CORES = sorted(os.sched_getaffinity(0))


def timed(name: str, cores: int, work: Callable[[], int]) -> float:
    """`work` gives how many jobs it executed. This gives how many that is in a second."""
    os.sched_setaffinity(0, CORES[:cores])
    started, before = time.monotonic(), sum(os.times()[:4])
    jobs = work()
    seconds, cpu = time.monotonic() - started, sum(os.times()[:4]) - before
    print(f"{name}: {jobs} jobs executed in {seconds:.1f} s, {jobs / seconds:.2f} a second, {jobs / cpu:.2f} a CPU second", flush=True)
    return jobs / seconds


def campaign(name: str, programs: str, cores: int) -> tuple[float, Json]:
    result: Json = {}

    def work() -> int:
        with tempfile.TemporaryDirectory() as folder:
            options = f"fuzz {programs} -j {cores} --checks none --no-reduce --timeout 5s --json"
            result.update(json.loads(subprocess.run([HLSLSMITH, *options.split()], cwd=folder, capture_output=True).stdout))
        return sum(result["executed"].values())

    return timed(name, cores, work), result


def baseline() -> float:
    with tempfile.TemporaryDirectory() as name:
        bundle = Path(name) / "programs.zip"
        subprocess.run([HLSLSMITH, "bundle", "create", "--out", bundle, *SAME_PROGRAMS.split()], cwd=name, check=True, capture_output=True)
        script = Baseline(TOOLS, Path(os.environ["HLSLSMITH_HOME"]) / "toolchains", Path(name))

        def work() -> int:
            tally = script.run(bundle, PIPELINES)
            print(f"the baseline's outputs: {tally.right} as expected, {tally.wrong} not")
            return tally.executed

        return timed("the baseline", 1, work)


def main() -> None:
    ratio = campaign("its programs in a campaign", SAME_PROGRAMS, 1)[0] / baseline()
    (one, result), (two, _) = campaign("all features, one core", ALL_FEATURES, 1), campaign("two cores", ALL_FEATURES, 2)
    for stage, seconds in result["stages"].items():
        print(f"{stage:>20} {seconds:6.1f} s {seconds / result['seconds']:6.1%}")
    own = result["cpu_seconds"]["own"] / sum(result["cpu_seconds"].values())
    print(f"{ratio:.2f} times the baseline; two cores give {two / one:.2f} times one; own work takes {own:.1%} of the CPU time")


main()
