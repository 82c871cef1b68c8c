"""``coalescent abc``: simulate, fit and validate a study."""

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from coalescent._util.files import check_output
from coalescent._util.wording import counted, listed
from coalescent.abc.examples import EXAMPLES, example
from coalescent.abc.fits.adjustment import METHODS
from coalescent.abc.fits.checks import GoodnessOfFit, Predictive, PredictiveOverview, goodness_of_fit, predict
from coalescent.abc.fits.choice import CHOICE_METHODS, DEFAULT_CHOICE, ModelChoice, choose_model
from coalescent.abc.fits.fitting import fit
from coalescent.abc.fits.neighbours import OutsideError
from coalescent.abc.fits.posterior import Posterior, observed_line
from coalescent.abc.fits.rejection import ADVICE, target_of
from coalescent.abc.fits.transforms import TRANSFORMS
from coalescent.abc.fits.validation import validate
from coalescent.abc.study import FitSection, Study, bundled
from coalescent.abc.tables.storage import Folder
from coalescent.abc.tables.table import Table
from coalescent.alignments.selection import check_mask
from coalescent.cli._data import add_reading_options, data_options
from coalescent.cli._output import add_output_options, add_result_options, check_outputs, emit, save
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data
from coalescent.results.display import Displayed

STEPS = {
    "run": "simulate, fit and validate",
    "simulate": "make the table, or finish an interrupted one",
    "fit": "the probability of each model, the posterior under each, and how well the best one fits",
    "validate": "error, coverage and confusion matrix on pseudo-observations",
    "export": "write the table as a prior file for reg",
}


@dataclass
class Findings:
    """Gathers a command's results by title, their JSON, and their notes."""

    results: dict[str, Displayed] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, title: str, result: Displayed) -> dict[str, Any]:
        """Adds a result, and returns its JSON."""
        self.results[title] = result
        new = [note for note in result.notes if note not in self.notes]
        # Only the first notes are printed, and a model that does not fit matters more than how it was fitted.
        is_check = isinstance(result, GoodnessOfFit | Predictive)
        self.notes = new + self.notes if is_check else self.notes + new
        return result.to_dict()

    def text(self) -> str:
        """Joins the summaries. The observed statistics, which several of them show, stand once at the top."""
        text = "\n\n".join(each.summary() for each in self.results.values())
        fits = [each for each in self.results.values() if isinstance(each, ModelChoice | Posterior)]
        if not fits:
            return text
        observed = observed_line(fits[0].observed)
        return f"{observed}\n\n" + text.replace(f"\n{observed}", "")


def configure(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(title="steps", dest="step", metavar="STEP", required=True)
    _configure_example(steps.add_parser("example", help="write a study file to start from"))
    for name, summary in STEPS.items():
        step = steps.add_parser(name, help=summary, description=summary)
        step.add_argument(
            "study", metavar="STUDY", help=f"a TOML file, or a bundled study: {listed(bundled())}"
        )
        step.add_argument("--table", metavar="FOLDER", help="where the table is kept (default: NAME-table)")
        (add_output_options if name in ("simulate", "export") else add_result_options)(step)
        if name in ("run", "simulate", "fit"):
            step.add_argument("--threads", type=int, help="default: every core")
        if name == "simulate":
            step.add_argument("--shard", type=_share, metavar="3/20", help="do one share of the work, from 1")
        else:
            step.add_argument("--statistics", type=_words, metavar="pi,ss", help="a subset")
        if name == "run":
            step.add_argument("--no-save", action="store_true", help="keep the table in memory only")
        if name in ("run", "fit", "validate"):
            cut = step.add_mutually_exclusive_group()
            cut.add_argument("--tolerance", type=float, help="the share of rows to accept")
            cut.add_argument("--accept", type=int, help="the number of rows to accept")
            step.add_argument("--method", choices=METHODS, help="of adjustment")
            step.add_argument("--transform", choices=TRANSFORMS, help="auto keeps within the prior")
            step.add_argument("--choice", choices=CHOICE_METHODS, help="the method of model choice")
            step.add_argument("--level", type=float, help="of intervals (default: 0.95)")
        if name in ("run", "fit"):
            step.add_argument(
                "--extrapolate", action="store_true", help="go on if the data are far outside the table"
            )
            step.add_argument("--samples", metavar="BASE", help="write each model's draws to BASE.MODEL.tsv")
        if name in ("run", "validate"):
            step.add_argument("--replicates", type=int, help="pseudo-observations (default: 100)")
        if name == "export":
            step.add_argument("output", metavar="FILE", help="gzipped if it ends in .gz")
            step.add_argument("--force", action="store_true", help="let FILE replace a file of sequence data")
            step.add_argument("--model", help="only this model's rows, without a model index")


def _configure_example(step: argparse.ArgumentParser) -> None:
    step.add_argument("folder", type=Path, metavar="FOLDER", help="where to write STUDY.toml")
    step.add_argument(
        "--study",
        choices=EXAMPLES,
        default="tutorial",
        help="the tutorial with its data (the default); or, for yours, isolation with migration, a "
        "bottleneck or growth",
    )
    step.add_argument(
        "--data", nargs="+", metavar="FILE", help="your loci, or a pattern such as 'loci/*.fasta'"
    )
    step.add_argument(
        "--populations", type=_words, metavar="A,B", help="the two to compare, or those to pool"
    )
    step.add_argument(
        "--recombination",
        action=argparse.BooleanOptionalAction,
        help="within each locus (default: only if there are several loci, or the locus is autosomal or x)",
    )
    add_reading_options(step)


def run(args: argparse.Namespace) -> None:
    if args.step == "example":
        options = data_options(args)
        if "mask" in options:
            options["mask"] = check_mask(options["mask"])
        options |= {"populations": args.populations, "recombination": args.recombination}
        print(example(args.folder, args.study, args.data, **options))
        return
    study = Study(args.study, args.table)
    if args.step == "simulate":
        study.simulate(shard=args.shard, num_threads=args.threads)
        folder = Folder(study.path)
        shards, left = len(folder), len(folder.missing())
        text = f"{study.path}: {shards - left:,} of {counted(shards, 'shard')} done"
        emit(
            args,
            text,
            {"table": str(study.path), "rows": study.simulations, "shards": shards, "missing": left},
        )
    elif args.step == "export":
        check_output(args.output, *_inputs(study))
        table = study.table()
        names = table.export(args.output, model=args.model, statistics=args.statistics, force=args.force)
        count = sum(name not in table.statistics for name in names)
        text = f"{args.output} has the columns {' '.join(names)}: give reg -P {count} -S {len(names) - count}"
        emit(args, text, {"columns": names, "P": count, "S": len(names) - count})
    else:
        check_outputs(args, _inputs(study))
        found = _analyse(args, study)
        emit(args, found.text(), found.fields, found.notes)
        shown = {note for each in found.results.values() for note in each.notes}
        save(args, found.results, notes=[note for note in found.notes if note not in shown])


def _analyse(args: argparse.Namespace, study: Study) -> Findings:
    flags = {key: getattr(args, key, None) for key in FitSection.__struct_fields__}
    options = dict(study.fit_options)
    if args.tolerance is not None or args.accept is not None:
        options |= {"tolerance": None, "accept": None}
    options |= {key: value for key, value in flags.items() if value is not None}
    observed = study.observed() if study.data or args.step != "validate" else None
    outputs = {}
    if getattr(args, "samples", None):
        outputs = {name: f"{args.samples}.{quote(name, safe='')}.tsv" for name in study.models}
    for path in outputs.values():
        check_output(path, *_inputs(study))
        protect_data(path, force=args.force)
    table = None
    if args.step == "run":
        table = study.simulate(num_threads=args.threads, path=None if args.no_save else study.path)
    table, found = table or study.table(), Findings()
    if args.step != "validate":
        for name, posterior in _fit(found, table, observed, options, args).items():
            if name in outputs:
                posterior.write(outputs[name], force=args.force)
    if args.step != "fit":
        if observed is not None:
            # The validation is of the analysis that the data allow.
            options["statistics"] = target_of(table, observed, options.get("statistics")).names
        count = study.validation.get("replicates", 100) if args.replicates is None else args.replicates
        check = validate(table, count, random_seed=study.validation.get("seed", study.seed), **options)
        found.fields["validation"] = found.add("Validation", check)
    return found


def _fit(
    found: Findings, table: Table, observed: Any, options: dict[str, Any], args: argparse.Namespace
) -> dict[str, Posterior]:
    """Adds the choice of model, the posteriors and the best model's checks, and returns the posteriors."""
    options = options | {"extrapolate": args.extrapolate}
    method, best, posteriors = options.pop("choice", DEFAULT_CHOICE), table.models[0], {}
    metric: dict[str, Any] = {key: options.get(key) for key in ("statistics", "tolerance", "accept")}
    found.fields |= {"choice": None, "posteriors": {}, "goodness_of_fit": None, "predictive": None}
    if len(table.models) > 1:
        choice = choose_model(table, observed, method=method, extrapolate=args.extrapolate, **metric)
        found.fields["choice"], best = found.add("Model choice", choice), choice.best
    elif not table._supports[0].bounds:
        raise InputError("the study has one model and no priors, so there is nothing to fit")
    for name, support in zip(table.models, table._supports, strict=True):
        try:
            if support.bounds:
                posteriors[name] = fit(table, observed, model=name, **options)
                found.fields["posteriors"][name] = found.add(f"Posterior under {name}", posteriors[name])
        except OutsideError as error:
            # That the data rule out one model of several is a finding.
            if len(table.models) == 1:
                raise
            found.notes.append(f"no posterior under {name}: {str(error).removesuffix(f'. {ADVICE}')}")
    seed = table.random_seed
    test = goodness_of_fit(table, observed, model=best, random_seed=seed, **metric)
    found.fields["goodness_of_fit"] = found.add("Goodness of fit", test)
    if best in posteriors:
        check = predict(posteriors[best], observed=observed, random_seed=seed, num_threads=args.threads)
        found.fields["predictive"] = found.add("Predictive check", PredictiveOverview(**vars(check)))
    return posteriors


def _inputs(study: Study) -> list[Path]:
    return [study.file, *study.inputs, *study.path.glob("*")]


def _words(text: str) -> list[str]:
    return text.split(",")


def _share(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 3/20")
    return int(match[1]), int(match[2])
