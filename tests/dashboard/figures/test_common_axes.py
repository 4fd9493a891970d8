"""The coordinate range of a graph's scene."""

import numpy as np
import pytest

from gda_core.datasets.shifts import COVARIATE_OFFSET, FEATURE_OFFSET
from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.figures.scene_encoding import encode_scene
from gda_dashboard.model.state import State


@pytest.mark.parametrize(("kind", "offset"), [("covariate", COVARIATE_OFFSET), ("feature", FEATURE_OFFSET)])
def test_a_shifted_target_is_drawn_at_its_offset_from_the_source(kind, offset):
    state = State()
    state.open_link(f"dataset=shifts&kind={kind}&method=sda")
    state.wait()
    frames = [encode_scene(make_domain_figure(state.run, 0, name), 0) for name in ("source", "target")]
    source, target = (np.frombuffer(f.buffers[f.description["positions"]], "f4").reshape(-1, 2) for f in frames)
    assert max(np.abs(source).max(), np.abs(target).max()) == pytest.approx(1)
    drawn_offset = (target.mean(axis=0) - source.mean(axis=0)) * frames[0].description["radius"]
    np.testing.assert_allclose(drawn_offset, offset, atol=0.3)
