"""The registry of tabs and panels. A panel's module is imported on first use, which keeps the first paint fast."""

from importlib import import_module

from gda_dashboard.model.state import State
from gda_dashboard.panel import Panel

# Panel name to "module:class". The module is relative to this package.
PANELS = {
    "explore": "explore.tab:ExploreTab",
    "review": "review.tab:ReviewTab",
    "fourier": "fourier.tab:FourierTab",
    "edges": "edges.tab:EdgesTab",
    "compare": "compare.tab:CompareTab",
    "theory": "theory.tab:TheoryTab",
    "kernels": "kernels.tab:KernelsTab",
    "lessons": "lessons.tab:LessonsTab",
    "draw": "draw.tab:DrawTab",
    "my-data": "my_data.tab:MyDataTab",
    "export": "export.tab:ExportTab",
    "timeline": "timeline:Timeline",
    "inspector": "explore.inspector:Inspector",
    "source": "graphs:SourceGraph",
    "target": "graphs:TargetGraph",
    "pinned": "graphs:PinnedGraph",
    "gallery": "graphs:BasisGallery",
    "error": "explore.tab:ErrorChart",
    "spectrum": "explore.tab:SpectrumChart",
    "confusion": "explore.confusion:ConfusionMatrix",
    "residuals": "explore.tab:ResidualChart",
    "trust": "explore.tab:TrustChart",
    "fourier-source": "fourier.tab:SourceVector",
    "fourier-target": "fourier.tab:TargetVector",
    "fourier-aligned": "fourier.tab:AlignedVector",
    "coefficients": "fourier.tab:Coefficients",
    "rebuilt": "fourier.tab:ReconstructedScores",
    "matrix-start": "edges.tab:MatrixStart",
    "matrix-before": "edges.tab:MatrixBefore",
    "matrix-after": "edges.tab:MatrixAfter",
    "class-weights": "edges.tab:ClassWeights",
    "weight-histogram": "edges.tab:WeightHistogram",
    "degree-histogram": "edges.tab:DegreeHistogram",
    "components": "edges.tab:Components",
}


def make_panel(name: str, state: State) -> Panel:
    """Create the panel `name` of `PANELS`. It is hidden, and can embed any other panel of `PANELS`."""
    module_name, _, class_name = PANELS[name].partition(":")
    panel_class = getattr(import_module(f".{module_name}", __name__), class_name)
    return panel_class(state, panel_factory=make_panel)
