"""The gene tree as people read it: in text, in Newick and as a picture."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from coalescent._util.wording import counted, listed, newick_label
from coalescent.engines.recombination import require_one_genealogy
from coalescent.results.display import Displayed
from coalescent.samples.sample import Sample

MAX_INDENT = 60


@dataclass
class Branch:
    """An edge with its ``mutations``, as nodes of the gene tree, oldest first. A tip has ``rows``
    of the sample.
    """

    parent: int
    mutations: list[int]
    rows: list[int] = field(default_factory=list)
    children: list[int] = field(default_factory=list)


class TreeDiagram(Displayed):
    """A sample's gene tree, with the mutations on its edges and a tip for each haplotype."""

    def __init__(self, sample: Sample) -> None:
        verdict = require_one_genealogy(sample, "gene tree")
        self.sample, tree = sample, sample.gene_tree
        self.notes = sample.treatment.notes + verdict.notes + sample.notes
        if not tree.rooted:
            self.notes += ("The root is unknown; the tree is drawn from the commonest haplotype.",)
        rows: list[list[int]] = [[] for _ in tree.parents]
        edges: list[list[tuple[int, int]]] = [[] for _ in tree.parents]
        for row, node in enumerate(tree.row_nodes.tolist()):
            rows[node].append(row)
        for node, parent in enumerate(tree.parents[1:].tolist(), 1):
            edges[node].append((parent, node))
            edges[parent].append((node, node))
        # Parents come first, and each subtree is in one piece.
        self.branches: list[Branch] = []
        stack = [(0, Branch(-1, []))]
        while stack:
            node, branch = stack.pop()
            onward = (
                [] if branch.rows else [edge for edge in edges[node] if edge[1] not in branch.mutations[-1:]]
            )
            if len(onward) == 1 and not rows[node]:
                branch.mutations.append(onward[0][1])
                stack.append((onward[0][0], branch))
                continue
            index = len(self.branches)
            self.branches.append(branch)
            if index:
                self.branches[branch.parent].children.append(index)
            stack += [(other, Branch(index, [mutation])) for other, mutation in reversed(onward)]
            if not onward:
                branch.rows = rows[node]
            elif rows[node]:
                stack.append((node, Branch(index, [], rows[node])))

    def count(self, tip: Branch) -> int:
        return int(self.sample.row_counts[tip.rows].sum())

    def name(self, tip: Branch) -> str:
        return self.sample.names[tip.rows[0]]

    def populations(self, tip: Branch) -> Counter[str]:
        found: Counter[str] = Counter()
        for row in tip.rows if self.sample.populations else ():
            found[(self.sample.populations or ())[row]] += int(self.sample.row_counts[row])
        return found

    def positions(self, mutations: list[int]) -> list[str]:
        return [f"{self.sample.gene_tree.positions[node - 1]:.12g}" for node in mutations]

    def newick(self) -> str:
        """A tip is a haplotype, named after its first sequence. Lengths are numbers of mutations."""
        parts: dict[int, str] = {}
        for index, branch in reversed(list(enumerate(self.branches))):
            below = ",".join(parts.pop(child) for child in branch.children)
            parts[index] = (
                f"({below})" if below else newick_label(self.name(branch))
            ) + f":{len(branch.mutations)}"
        return parts[0] + ";"

    def summary(self) -> str:
        lines, indents = [], {-1: ""}
        for index, branch in enumerate(self.branches):
            last = index == 0 or self.branches[branch.parent].children[-1] == index
            words = [f"[{listed(self.positions(branch.mutations), 12)}]"] if branch.mutations else []
            if branch.rows:
                words.append(
                    f"{' '.join(self.name(branch).split())}: {counted(self.count(branch), 'sequence')}"
                )
                if found := self.populations(branch):
                    words.append(f"({listed([f'{label} {count}' for label, count in found.items()])})")
            stem = ("└─ " if last else "├─ ") if index else "root "
            lines.append((indents[branch.parent] + stem + " ".join(words)).rstrip())
            below = ("   " if last else "│  ") if index else ""
            indents[index] = (indents[branch.parent] + below)[: 3 * MAX_INDENT]
        return "\n".join([*lines, "[…] are the positions of the mutations on an edge"])

    def to_dict(self) -> dict[str, Any]:
        branches = [
            {
                "parent": each.parent,
                "positions": self.positions(each.mutations),
                "count": self.count(each),
                "names": [self.sample.names[row] for row in each.rows],
            }
            for each in self.branches
        ]
        return {"newick": self.newick(), "root": self.sample.root, "branches": branches, "notes": self.notes}

    def records(self) -> list[dict[str, Any]]:
        return [
            {key: " ".join(value) if isinstance(value, list) else value for key, value in each.items()}
            for each in self.to_dict()["branches"]
        ]
