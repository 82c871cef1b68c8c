"""What the app runs, where a browser would add nothing but time."""

from coalescent.abc import examples
from coalescent.app.analyses import Request, run
from oracles.examples import TWO


def test_a_bundled_study_runs_on_the_chosen_data(monkeypatch, tmp_path):
    monkeypatch.setattr(examples, "MICROSECONDS", 1)
    places = tmp_path / "places.tsv"
    places.write_text("".join(f"{name}\t{name[:-2]}\n" for name in TWO))
    fasta = "".join(f">{name}\n{row}\n" for name, row in TWO.items()).encode()
    values = {"study": "growth", "population_map": "places", "population": "north"}
    sections = []
    run(Request("abc", {"*.fasta": fasta}, values, {"places": places}), sections.append, print)
    assert sections[0].name == "choice"
    assert sections[0].result.observed["ss"] == 3
