import graphcf
from tests.methods.test_learning import catalogue, fans


def test_info_names_the_evidence_that_the_default_relies_on(run, ask, tmp_path):
    graph = graphcf.RatingGraph.from_edges([(user, film) for user, film, _ in fans()])
    model, path = graphcf.fit(graph.with_items(catalogue())), tmp_path / "films.graphcf"
    model.save(path)
    evidence = ask(f"info {path}")["evidence"]
    assert evidence == model.about.evidence and {"shared users", "director"} <= evidence.keys()
    assert f"director {evidence['director']:.0%}" in run(f"info {path}")[1]
