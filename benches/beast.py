"""Runs BEAST 1 under the Markov chain's model, with BEAUti's default operators."""

import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
from Bio import SeqIO

IS_INSTALLED = shutil.which("beast-mcmc") is not None
SKYLINE_GROUPS = 10
# This share of the run, which includes Java's start, counts neither for draws nor for time.
BURN_IN = 0.2

CONSTANT = """<constantSize id="constant" units="substitutions">
  <populationSize><parameter id="size" value="0.05" lower="0"/></populationSize></constantSize>
<coalescentLikelihood id="coalescent">
  <model><constantSize idref="constant"/></model><populationTree>{tree}</populationTree>
</coalescentLikelihood>"""
SKYLINE = """<generalizedSkyLineLikelihood id="coalescent" linear="false">
  <populationSizes><parameter id="size" dimension="{groups}" value="0.05" lower="0"/></populationSizes>
  <groupSizes><parameter id="groups" dimension="{groups}"/></groupSizes>
  <populationTree>{tree}</populationTree></generalizedSkyLineLikelihood>
<exponentialMarkovLikelihood id="steps" jeffreys="true">
  <chainParameter><parameter idref="size"/></chainParameter></exponentialMarkovLikelihood>"""
XML = """<beast version="1.10.4">
<taxa id="taxa">{taxa}</taxa>
<alignment id="alignment" dataType="nucleotide">{sequences}</alignment>
<patterns id="patterns" from="1" strip="false"><alignment idref="alignment"/></patterns>
<upgmaTree id="start">
  <distanceMatrix correction="JC"><patterns idref="patterns"/></distanceMatrix></upgmaTree>
<treeModel id="tree"><upgmaTree idref="start"/><rootHeight><parameter id="root"/></rootHeight>
  <nodeHeights internalNodes="true"><parameter id="heights"/></nodeHeights></treeModel>
{history}
<HKYModel id="hky"><frequencies><frequencyModel dataType="nucleotide"><alignment idref="alignment"/>
  <frequencies><parameter dimension="4"/></frequencies></frequencyModel></frequencies>
  <kappa><parameter id="kappa" value="8" lower="0"/></kappa></HKYModel>
<siteModel id="sites"><substitutionModel><HKYModel idref="hky"/></substitutionModel>
  <gammaShape gammaCategories="4"><parameter id="alpha" value="0.3" lower="0"/></gammaShape></siteModel>
<treeDataLikelihood id="data" useAmbiguities="false">
  <partition><patterns idref="patterns"/><siteModel idref="sites"/></partition>{tree}
  <strictClockBranchRates><rate><parameter value="1"/></rate></strictClockBranchRates></treeDataLikelihood>
<operators id="operators" optimizationSchedule="default">
  <scaleOperator scaleFactor="0.75" weight="1"><parameter idref="kappa"/></scaleOperator>
  <scaleOperator scaleFactor="0.75" weight="1"><parameter idref="alpha"/></scaleOperator>
  <subtreeSlide size="0.01" gaussian="true" weight="30">{tree}</subtreeSlide>
  <narrowExchange weight="30">{tree}</narrowExchange><wideExchange weight="3">{tree}</wideExchange>
  <wilsonBalding weight="3">{tree}</wilsonBalding>
  <scaleOperator scaleFactor="0.75" weight="3"><parameter idref="root"/></scaleOperator>
  <uniformOperator weight="30"><parameter idref="heights"/></uniformOperator>
  <scaleOperator scaleFactor="0.75" weight="{size_weight}"><parameter idref="size"/></scaleOperator>
  {operator}
</operators>
<mcmc chainLength="2000000000" autoOptimize="true">
  <joint><prior>
    <logNormalPrior mu="2" sigma="1.25" offset="0"><parameter idref="kappa"/></logNormalPrior>
    <exponentialPrior mean="0.5" offset="0"><parameter idref="alpha"/></exponentialPrior>
    {priors}</prior>
    <likelihood><treeDataLikelihood idref="data"/></likelihood></joint>
  <operators idref="operators"/>
  <log logEvery="200" fileName="beast.log" overwrite="true">
    <parameter idref="root"/><parameter idref="size"/></log>
</mcmc></beast>"""
TREE = '<treeModel idref="tree"/>'
PARTS = {
    False: {
        "history": CONSTANT.format(tree=TREE),
        "size_weight": 3,
        "operator": "",
        "priors": '<oneOnXPrior><parameter idref="size"/></oneOnXPrior>'
        '<coalescentLikelihood idref="coalescent"/>',
    },
    True: {
        "history": SKYLINE.format(tree=TREE, groups=SKYLINE_GROUPS),
        "size_weight": 15,
        "operator": '<deltaExchange delta="1" integer="true" weight="6" autoOptimize="false">'
        '<parameter idref="groups"/></deltaExchange>',
        "priors": '<generalizedSkyLineLikelihood idref="coalescent"/>'
        '<exponentialMarkovLikelihood idref="steps"/>',
    },
}


def run_beast(fasta: Path, is_skyline: bool, seconds: int, folder: Path) -> tuple[np.ndarray, float]:
    """Rows for the root's height and each size, and how many of the run's CPU seconds count."""
    rows = list(enumerate(SeqIO.parse(fasta, "fasta")))
    taxa = "".join(f'<taxon id="t{index}"/>' for index, _ in rows)
    sequences = "".join(
        f'<sequence><taxon idref="t{index}"/>{row.seq.upper()}</sequence>' for index, row in rows
    )
    (folder / "beast.xml").write_text(
        XML.format(taxa=taxa, sequences=sequences, tree=TREE, **PARTS[is_skyline])
    )
    (folder / "beast.log").unlink(missing_ok=True)
    ended = subprocess.run(
        ["beast-mcmc", "-seed", "1", "-threads", "0", "-beagle_SSE", "beast.xml"],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
    )
    # Only the limit of time should have killed it.
    assert ended.returncode > 128, ended.stdout + ended.stderr
    lines = [line for line in (folder / "beast.log").read_text().splitlines() if line[0].isdigit()]
    return np.loadtxt(lines[int(BURN_IN * len(lines)) : -1])[:, 1:].T, (1 - BURN_IN) * seconds
