"""How often the tutorial's ABC study is right, by its statistics and options."""

from coalescent import abc
from harness import arguments, table

args = arguments(__doc__)
simulated = abc.simulate(abc.Study("tutorial").models, 10**6, random_seed=args.seed)
SETS = {
    "eight": None,
    "five": ["pi", "ss", "D", "thetaH", "H"],
    "pi, ss": ["pi", "ss"],
    "within and between": ["pi_within", "pi_between"],
}
OTHERS = [{"transform": each} for each in ("none", "log", "tangent")]
OTHERS += [{"method": "rejection", "choice": "counts"}, {"method": "ridge", "choice": "forest"}]


def accuracy_row(label: str, options: dict[str, str]) -> list[str]:
    check = abc.validate(simulated, 2000, statistics=SETS[label], random_seed=args.seed, **options)
    changed = ", ".join(options.values()) or "defaults"
    return [label, changed, f"{check.accuracy:.1%}", f"{check.error['T']:.3f}", f"{check.coverage['T']:.1%}"]


cases = [(label, {}) for label in SETS] + [("eight", options) for options in OTHERS]
table(
    ["statistics", "options", "right model", "error of T", "coverage"],
    (accuracy_row(*case) for case in cases),
)
