"""Counts DXC 1.6.2112's findings over time, with and without feedback. The two campaigns of a seed run side by side.

Arguments: the hlslsmith binary, and optionally the seconds for each campaign.
"""

import json
import subprocess
import sys
import tempfile

SEEDS = range(1, 6)
SECONDS = int(sys.argv[2]) if sys.argv[2:] else 240
MOMENTS = [SECONDS // 4, SECONDS // 2, SECONDS]
MODES = ["no-feedback", "feedback"]
# Without reduction, each message is a finding, and all the wrong code of a back end is one.
OPTIONS = f"--on dxc-dxil@1.6.2112,dxc-spirv@1.6.2112 --time {SECONDS}s -j 1 --checks none --no-reduce --timeout 2s --json"


def main() -> None:
    totals = dict.fromkeys(MODES, 0)
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            commands = [[sys.argv[1], "fuzz", f"--{mode}", f"--seed={seed}", f"--db={mode}.db", *OPTIONS.split()] for mode in MODES]
            running = [subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for command in commands]
            results = [json.loads(process.communicate()[0]) for process in running]
        for mode, result in zip(MODES, results):
            met = [result["met_after"][finding["id"]] for finding in result["findings"] if finding["stage"] == "dxc"]
            counts = ", ".join(f"{sum(after <= moment for after in met)} by {moment} s" for moment in MOMENTS)
            totals[mode] += sum(after <= SECONDS for after in met)
            print(f"seed {seed} {mode:>11}: {counts}; {result['programs']} programs", flush=True)
    print("; ".join(f"{mode}: {total / len(SEEDS):.1f} on average" for mode, total in totals.items()))


main()
