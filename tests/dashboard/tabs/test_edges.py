"""Every panel of the Edges tab shows the same stage."""

import pytest

from dashboard.tabs.helpers import apply_settings, open_tab


@pytest.mark.parametrize("stage", ["weights", "prune"])
def test_charts_show_the_graph_of_the_displayed_stage(stage):
    tab = open_tab("edges")
    settings = {"dataset": "spirals", "w_min": 0.9, "max_iter": 1}
    apply_settings(tab.state, settings | {"by_stage": True, "iteration": 1, "stage": stage})
    initial, final = (snapshot.target for snapshot in tab.state.run.history)
    unpruned_graph = initial.graph.with_weights(final.update.weights)
    assert unpruned_graph.components[0] < final.graph.components[0]
    graph = unpruned_graph if stage == "weights" else final.graph

    def get_traces(name):
        return tab.embed(name).plot.figure["data"]

    assert get_traces("components")[0]["y"][1] == graph.components[0]
    assert get_traces("weight-histogram")[1]["y"].sum() == graph.n_edges
    assert sum(trace["y"][1] for trace in get_traces("class-weights")) == pytest.approx(graph.w.sum())
