"""The section on migration between populations, and on their split."""

from coalescent._util.digits import significant
from coalescent._util.wording import listed
from coalescent.inference.migration.result import Migration, Parameter
from coalescent.output.reporting.methods import model_of, work_of
from coalescent.output.reporting.section import ABSENT, Section, Table, section_of, sections_of

TITLE = "Gene flow"
TOLD_FLOWS = 2


def _parameters(found: Migration) -> dict[str, Parameter]:
    named: dict[str, Parameter | None] = {f"4Nm {words}": flow for words, flow in found.distinct_flows()}
    named[f"split, {found.split_unit} ago"] = found.split_time
    named |= {f"θ per locus of {label}": theta for label, theta in found.theta.items()}
    named["θ per locus before the split"] = found.ancestral_theta
    for label, size in (found.effective_size or {}).items():
        named[f"effective size of {label}, {found.size_unit}"] = size
    named[f"effective size before the split, {found.size_unit}"] = found.ancestral_size
    return {name: parameter for name, parameter in named.items() if parameter}


def _row(name: str, parameter: Parameter) -> list[str]:
    """What the data did not move from its prior gets no number."""
    if not parameter.estimable:
        return [name, "not estimable", ABSENT]
    ends = zip(("low", "high"), parameter.interval, strict=True)
    low, high = (significant(value) + ("*" if end in parameter.open_ends else "") for end, value in ends)
    return [name, significant(parameter.median), f"{low} to {high}"]


def _finding(found: Migration) -> str:
    flows = found.distinct_flows()
    known = sorted((pair for pair in flows if pair[1].estimable), key=lambda pair: -pair[1].median)
    sentences = []
    if found.split_time and found.split_time.estimable:
        sentences.append(
            f"The populations split {found.split_time.text(f' {found.split_unit} ago', found.level)}."
        )
    if found.gene_flow:
        sentences.append(f"Gene flow since the split is {found.gene_flow}.")
        if not found.gene_flow.supported:
            return " ".join(sentences)
    for words, flow in known[:TOLD_FLOWS]:
        sentences.append(f"Migration {words} is 4Nm = {flow.text('', found.level)}.")
        if flow.migrants:
            sentences.append(
                f"That is {significant(flow.migrants.median)} {found.migrant_unit} a generation."
            )
    if len(known) > TOLD_FLOWS:
        sentences.append(f"These are the highest of {len(flows):,} rates.")
    elif len(known) < len(flows):
        unknown = [words for words, flow in flows if not flow.estimable]
        sentences.append(f"The data do not tell the migration {listed(unknown, 3)}.")
    if flows and not found.split_time:
        sentences.append("The model takes all shared ancestry for migration, and none for a recent split.")
    return " ".join(sentences) or "The data do not tell when the populations split."


@sections_of.register
def _of_migration(found: Migration) -> list[Section]:
    parameters = _parameters(found)
    caption = (
        "Posterior medians. 4Nm runs forwards in time, and its N is that of the population that receives."
    )
    if any(each.estimable and each.open_ends for each in parameters.values()):
        caption += " A star marks an end that only the prior sets."
    rows = [_row(name, parameter) for name, parameter in parameters.items()]
    heading = ["quantity", "estimate", f"{100 * found.level:g}% interval"]
    places = [{"population": label, "probability": chance} for label, chance in found.ancestor_places.items()]
    tables = [
        Table("estimates", caption, heading, rows, found.records()),
        Table.of("ancestor", "Where the common ancestor lived.", places),
    ]
    model = "isolation with migration" if found.split_time else "the structured coalescent"
    kinds = (kind.replace("_", " ").replace("theta", "θ") for kind in found.priors)
    priors = "; ".join(map("{}, {}".format, kinds, found.priors.values()))
    methods = [
        *model_of(found),
        f"Gene flow was estimated under {model}, with the pattern '{found.pattern}' ({work_of(found)}).",
        f"Its priors were: {priors}.",
    ]
    return [section_of(found, "migration", TITLE, _finding(found), tables=tables, methods=methods)]
