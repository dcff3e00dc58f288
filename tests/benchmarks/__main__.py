"""Time solverred beside each peer that is present, and check that the answers agree."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from .cases import Runner
from .inputs import Inputs
from .report import Report
from .suite import GROUPS


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    add("--tables", type=existing_path, required=True, metavar="FOLDER", help="NAME.csv[.gz] files and answers.jsonl")
    add("--clauses", type=existing_path, metavar="FOLDER", help="public clause files, each named NAME.FORMAT[.gz]")
    add("--only", nargs="+", metavar="NAME", help=f"groups, or parts of GROUP/CASE names; groups: {', '.join(GROUPS)}")
    add("--list", action="store_true", help="name the cases and run nothing")
    add("--baseline", type=existing_path, metavar="FILE", help="a module with distinct_rows and minimum_from_rows")
    add("--peer-limit", type=float, default=8, metavar="SECONDS", help="when to cut a peer off (default: %(default)s)")
    add("--repeat-seconds", type=float, default=0.3, metavar="SECONDS", help="time for repeats (default: %(default)s)")
    add("--seed", type=int, default=1, help="makes the inputs of the group 'unseen' (default: %(default)s)")
    add("--ours-only", action="store_true", help="skip the peers")
    add("--markdown", action="store_true", help="print Markdown tables")
    options = parser.parse_args()
    inputs = Inputs(options.tables, options.clauses, options.baseline, options.seed)
    cases = {group: list(make_cases(inputs)) for group, make_cases in GROUPS.items()}
    for name in options.only or ():
        if not select(cases, [name]):
            parser.error(f"no group or case matches {name!r}; see --list")
    return options, select(cases, options.only) if options.only else cases


def existing_path(text):
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def select(cases, names):
    def wanted(group, case):
        return any(name == group if name in GROUPS else name in f"{group}/{case.name}" for name in names)

    chosen = {group: [case for case in members if wanted(group, case)] for group, members in cases.items()}
    return {group: members for group, members in chosen.items() if members}


def main():
    options, cases = parse_options()
    if options.list:
        print("\n".join(f"{group}/{case.name}" for group, members in cases.items() for case in members))
        return 0
    started, report, outcomes = time.perf_counter(), Report(options.markdown), {}
    report.machine(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(Path(scratch), options.peer_limit, options.repeat_seconds, options.ours_only)
        for group, members in cases.items():
            report.group(group)
            for case in members:
                outcome = runner.run(case)
                outcomes.setdefault(group, []).append(outcome)
                report.case(outcome)
    report.summary(outcomes, time.perf_counter() - started)
    failed = [outcome.case.name for members in outcomes.values() for outcome in members if outcome.failures]
    if failed:
        print(f"!!! FAILED: {'; '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
