"""``coalescent abc``: simulate, fit and validate a study."""

import argparse
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from coalescent._util.files import check_output, read_text, write_text
from coalescent._util.wording import counted, listed
from coalescent.abc.fits.choice import CHOICE_METHODS, DEFAULT_CHOICE, choose_model
from coalescent.abc.fits.fitting import METHODS, fit
from coalescent.abc.fits.neighbours import OutsideError
from coalescent.abc.fits.rejection import target_of
from coalescent.abc.fits.transforms import TRANSFORMS
from coalescent.abc.fits.validation import validate
from coalescent.abc.study import BUNDLED, FIT, Study, bundled
from coalescent.abc.tables.storage import Folder
from coalescent.abc.tables.table import Table
from coalescent.cli._output import add_output_options, add_result_options, check_outputs, emit, save
from coalescent.errors import InputError
from coalescent.results.display import Displayed

STEPS = {
    "run": "simulate, fit and validate",
    "simulate": "make the table, or finish an interrupted one",
    "fit": "the probability of each model, and the posterior under each",
    "validate": "error, coverage and confusion matrix on pseudo-observations",
    "export": "write the table as a prior file for reg",
}
# The results by title, their JSON, and the notes.
Report = tuple[dict[str, Displayed], dict[str, Any], list[str]]


def configure(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(title="steps", dest="step", metavar="STEP", required=True)
    for name, summary in STEPS.items():
        step = steps.add_parser(name, help=summary, description=summary)
        step.add_argument(
            "study", metavar="STUDY", help=f"a TOML file, or a bundled study: {listed(bundled())}"
        )
        step.add_argument("--table", metavar="FOLDER", help="where the table is kept (default: NAME-table)")
        (add_output_options if name in ("simulate", "export") else add_result_options)(step)
        if name in ("run", "simulate"):
            step.add_argument("--threads", type=int, help="default: every core")
        if name == "simulate":
            step.add_argument("--shard", type=_share, metavar="3/20", help="do one share of the work, from 1")
        else:
            step.add_argument(
                "--statistics", type=lambda text: text.split(","), metavar="pi,ss", help="a subset"
            )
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
            step.add_argument("--model", help="only this model's rows, without a model index")
    step = steps.add_parser("example", help="copy the tutorial's study and data, to start your own from")
    step.add_argument("folder", type=Path, metavar="FOLDER")


def run(args: argparse.Namespace) -> None:
    if args.step == "example":
        _copy_example(args.folder)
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
        names = table.export(args.output, model=args.model, statistics=args.statistics)
        count = sum(name not in table.statistics for name in names)
        text = f"{args.output} has the columns {' '.join(names)}: give reg -P {count} -S {len(names) - count}"
        emit(args, text, {"columns": names, "P": count, "S": len(names) - count})
    else:
        check_outputs(args, _inputs(study))
        results, fields, notes = _analyse(args, study)
        emit(args, "\n\n".join(each.summary() for each in results.values()), fields, notes)
        save(
            args,
            results,
            notes=[note for note in notes if not any(note in each.notes for each in results.values())],
        )


def _analyse(args: argparse.Namespace, study: Study) -> Report:
    given = {key: value for key in FIT if (value := getattr(args, key, None)) is not None}
    options = dict(study.fit_options)
    if "tolerance" in given or "accept" in given:
        options |= {"tolerance": None, "accept": None}
    options |= given
    observed = study.observed() if study.data or args.step != "validate" else None
    outputs = {}
    if getattr(args, "samples", None):
        outputs = {name: f"{args.samples}.{quote(name, safe='')}.tsv" for name in study.models}
    for path in outputs.values():
        check_output(path, *_inputs(study))
    made = (
        study.simulate(num_threads=args.threads, path=None if args.no_save else study.path)
        if args.step == "run"
        else None
    )
    table = made or study.table()
    reports = [] if args.step == "validate" else [_fit(table, observed, options, args.extrapolate, outputs)]
    if args.step != "fit":
        if observed is not None:
            # The validation is of the analysis that the data allow.
            options["statistics"] = target_of(table, observed, options.get("statistics"))[0]
        count = study.validation.get("replicates", 100) if args.replicates is None else args.replicates
        check = validate(table, count, random_seed=study.validation.get("seed", study.seed), **options)
        reports.append(({"Validation": check}, {"validation": check.to_dict()}, check.notes))
    results, fields, notes = zip(*reports, strict=True)
    merged = {key: value for each in fields for key, value in each.items()}
    titled = {title: result for each in results for title, result in each.items()}
    return titled, merged, list(dict.fromkeys(note for each in notes for note in each))


def _fit(
    table: Table, observed: Any, options: dict[str, Any], extrapolate: bool, outputs: dict[str, str]
) -> Report:
    options = options | {"extrapolate": extrapolate}
    method, choice, posteriors, notes = options.pop("choice", DEFAULT_CHOICE), None, {}, []
    if len(table.models) > 1:
        shared: dict[str, Any] = {
            key: options.get(key) for key in ("statistics", "tolerance", "accept", "extrapolate")
        }
        choice = choose_model(table, observed, method=method, **shared)
        notes += choice.notes
    for name, support in zip(table.models, table._supports, strict=True):
        try:
            if support.bounds:
                posteriors[name] = fit(table, observed, model=name, **options)
                notes += posteriors[name].notes
        except OutsideError as error:
            # That the data rule out one model of several is a finding.
            if choice is None:
                raise
            notes.append(f"no posterior under {name}: {error}")
    if choice is None and not posteriors:
        raise InputError("the study has one model and no priors, so there is nothing to fit")
    for name in posteriors.keys() & outputs.keys():
        posteriors[name].write(outputs[name])
    fields = {
        "choice": choice and choice.to_dict(),
        "posteriors": {name: each.to_dict() for name, each in posteriors.items()},
    }
    results: dict[str, Displayed] = {"Model choice": choice} if choice else {}
    return results | {f"Posterior under {name}": each for name, each in posteriors.items()}, fields, notes


def _inputs(study: Study) -> list[Path]:
    return [study.file, *study.inputs, *study.path.glob("*")]


def _copy_example(folder: Path) -> None:
    files = sorted(BUNDLED.glob("tutorial.*"))
    if taken := [folder / file.name for file in files if (folder / file.name).exists()]:
        raise InputError(f"will not overwrite {listed(taken)}; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        write_text(folder / file.name, read_text(file))
    print(folder / "tutorial.toml")


def _share(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 3/20")
    return int(match[1]), int(match[2])
