"""The tutorial's ABC study as whole commands, and `reg` beside ABCreg's."""

import shutil
from pathlib import Path

import numpy as np

from coalescent import abc
from harness import COALESCENT, SCRATCH, arguments, figure, table, times, whole_command

args = arguments(__doc__)
HOME, FIVE = Path(SCRATCH.name), ["pi", "ss", "D", "thetaH", "H"]
study = abc.Study("tutorial")
shutil.copy(study.inputs[0], HOME)


def study_row(rows: int, saved: bool) -> list[str]:
    file = HOME / "study.toml"
    file.write_text(study.file.read_text("utf-8").replace("1_000_000", str(rows)), "utf-8")
    # Each run has a new folder, so that none resumes.
    where = f'--table "$(mktemp -d -p {HOME} table-XXXXXX)"' if saved else "--no-save"
    seconds, megabytes = whole_command(f"{COALESCENT} abc run {file} {where}", args.repeats)
    for folder in HOME.glob("table-*"):
        shutil.rmtree(folder)
    return [f"{rows:,}", "on disk" if saved else "in memory", f"{seconds:.2f}", f"{megabytes:.0f}"]


def reg_row(observations: int) -> list[object]:
    np.savetxt(HOME / "data", rows[:observations, 2:], "%.6f", "\t")
    flags = [
        "-p",
        HOME / "prior",
        "-d",
        HOME / "data",
        "-P",
        2,
        "-S",
        5,
        "-t",
        0.001,
        "-b",
        HOME / "out",
        "-T",
    ]
    ours = whole_command([COALESCENT, "reg", *flags], args.repeats)[0]
    theirs = whole_command(["reg", *flags], args.repeats)[0] if shutil.which("reg") else np.nan
    return [observations, figure(ours), figure(theirs), times(theirs / ours)]


table(
    ["Rows", "Table", "Seconds", "Peak MB"],
    (study_row(size, saved) for size in (10**6, 10**7) for saved in (False, True)),
)

simulated = abc.simulate(study.models, 10**6, random_seed=args.seed)
rows = np.column_stack([simulated["model"] == "B", *(simulated[name] for name in ("T", *FIVE))])
rows = np.random.default_rng(args.seed).permutation(rows)
np.savetxt(HOME / "prior", rows, ["%d", "%.6f", "%.6f", "%d", "%.6f", "%.6f", "%.6f"], "\t")
table(["Observations", "`coalescent reg`, s", "ABCreg, s", "Speed over ABCreg"], map(reg_row, (1, 100)))
