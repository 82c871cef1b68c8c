"""BEAST 1's Bayesian skyline with BEAUti's ten groups, priors and moves, for the width of its band."""

import re
from pathlib import Path

import numpy as np

from harness import SCRATCH, output

GROUPS = 10
MODEL = """<beast>
<taxa id="taxa">{taxa}</taxa>
<alignment id="alignment" dataType="nucleotide">{sequences}</alignment>
<patterns id="patterns" strip="false"><alignment idref="alignment"/></patterns>
<constantSize id="start" units="substitutions"><populationSize><parameter value="{size}"/></populationSize>
</constantSize>
<coalescentSimulator id="first"><taxa idref="taxa"/><constantSize idref="start"/></coalescentSimulator>
<treeModel id="tree"><coalescentTree idref="first"/><rootHeight><parameter id="root"/></rootHeight>
<nodeHeights internalNodes="true"><parameter id="inner"/></nodeHeights>
<nodeHeights internalNodes="true" rootNode="true"><parameter id="heights"/></nodeHeights></treeModel>
<generalizedSkyLineLikelihood id="skyline" linear="false">
<populationSizes><parameter id="size" dimension="{groups}" value="{size}" lower="0"/></populationSizes>
<groupSizes><parameter id="group" dimension="{groups}"/></groupSizes>
<populationTree><treeModel idref="tree"/></populationTree></generalizedSkyLineLikelihood>
<exponentialMarkovLikelihood id="markov" jeffreys="true">
<chainParameter><parameter idref="size"/></chainParameter></exponentialMarkovLikelihood>
<HKYModel id="hky"><frequencies><frequencyModel dataType="nucleotide">
<frequencies><parameter value="0.25 0.25 0.25 0.25"/></frequencies></frequencyModel></frequencies>
<kappa><parameter id="kappa" value="8" lower="0"/></kappa></HKYModel>
<siteModel id="sites"><substitutionModel><HKYModel idref="hky"/></substitutionModel></siteModel>
<treeLikelihood id="data"><patterns idref="patterns"/><treeModel idref="tree"/><siteModel idref="sites"/>
</treeLikelihood>
<operators id="moves">
<scaleOperator scaleFactor="0.75" weight="1"><parameter idref="kappa"/></scaleOperator>
<subtreeSlide size="{size}" gaussian="true" weight="30"><treeModel idref="tree"/></subtreeSlide>
<narrowExchange weight="30"><treeModel idref="tree"/></narrowExchange>
<wideExchange weight="3"><treeModel idref="tree"/></wideExchange>
<wilsonBalding weight="3"><treeModel idref="tree"/></wilsonBalding>
<scaleOperator scaleFactor="0.75" weight="3"><parameter idref="root"/></scaleOperator>
<uniformOperator weight="30"><parameter idref="inner"/></uniformOperator>
<scaleOperator scaleFactor="0.75" weight="15"><parameter idref="size"/></scaleOperator>
<deltaExchange delta="1" integer="true" weight="6" autoOptimize="false"><parameter idref="group"/>
</deltaExchange></operators>
<mcmc id="mcmc" chainLength="{steps}" autoOptimize="true"><joint id="joint"><prior id="prior">
<logNormalPrior mu="2" sigma="1.25"><parameter idref="kappa"/></logNormalPrior>
<generalizedSkyLineLikelihood idref="skyline"/><exponentialMarkovLikelihood idref="markov"/></prior>
<likelihood id="likelihood"><treeLikelihood idref="data"/></likelihood></joint><operators idref="moves"/>
<log logEvery="1000" fileName="skyline.log">
<parameter idref="size"/><parameter idref="group"/><parameter idref="heights"/></log></mcmc></beast>"""


def log_band(rows: list[str], theta: float, times: np.ndarray, steps: int) -> np.ndarray:
    """The ends of the 95% band of ln θ per site at those times, from a start at this θ."""
    taxa = "".join(f'<taxon id="t{tip}"/>' for tip in range(len(rows)))
    sequences = "".join(f'<sequence><taxon idref="t{tip}"/>{row}</sequence>' for tip, row in enumerate(rows))
    model = MODEL.format(taxa=taxa, sequences=sequences, size=theta / 2, groups=GROUPS, steps=steps)
    Path(SCRATCH.name, "skyline.xml").write_text(model)
    output(["beast-mcmc", "-overwrite", "-seed", 1, "-threads", 1, "skyline.xml"])
    lines = re.findall(r"^\d.*", Path(SCRATCH.name, "skyline.log").read_text(), re.MULTILINE)
    curves = []
    for draw in np.loadtxt(lines[len(lines) // 5 :])[:, 1:]:
        sizes, groups, heights = np.split(draw, [GROUPS, 2 * GROUPS])
        ends = np.sort(heights)[groups.cumsum().astype(int)[:-1] - 1]
        curves.append(np.log(2 * sizes[ends.searchsorted(times)]))
    return np.quantile(curves, [0.025, 0.975], axis=0)
