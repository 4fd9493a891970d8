"""The plots that only lessons use, one panel for each name in `LESSON_PLOT_NAMES`."""

from collections.abc import Iterator
from typing import Any, ClassVar

from gda_core.theory import snapshot_error_bound
from gda_dashboard.figures import bound, kernels, lessons
from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.lessons.lesson import Step
from gda_dashboard.lessons.measures import MEASURES, format_percentage
from gda_dashboard.lessons.scene import KERNEL_PARAMETERS, Scene, solve_step
from gda_dashboard.model.run import Run
from gda_dashboard.panel import FigurePanel
from gda_dashboard.tabs.explore.tab import IterationPanel
from gda_dashboard.theme import Figure, make_message_figure
from gda_dashboard.widgets.controls import typeset_symbols
from gda_dashboard.widgets.graph_plot import GraphPlot


class ScenePanel(FigurePanel):
    """A plot whose figure is computed from the current scene on a worker thread."""

    def make_scene_figure(self, scene: Scene) -> Figure | GraphScene:
        raise NotImplementedError

    def get_plotted_run(self, scene: Scene) -> Run:
        """Return the run that a graph's tooltips describe."""
        return scene.run

    def draw(self) -> None:
        scene = Scene(self.state.run, self.state.settings)

        def show_figure(figure: Any) -> None:
            if scene.run is self.state.run:
                self.show_notice("")
                if isinstance(self.plot, GraphPlot):
                    self.plot.show(figure, self.get_plotted_run(scene))
                else:
                    self.plot.show(figure)

        self.worker.submit(lambda: self.make_scene_figure(scene), show_figure)


class GraphScenePanel(ScenePanel):
    """A plot of the target graph."""

    def make_plot(self) -> GraphPlot:
        return GraphPlot(self.state, "target", name=self.name)


class TrueClasses(GraphScenePanel):
    name = "truth"

    def make_scene_figure(self, scene: Scene) -> GraphScene:
        return lessons.make_classes_figure(scene.run, scene.graph, scene.run.target.classes, "true class")


class KnownLabels(GraphScenePanel):
    name = "given"

    def make_scene_figure(self, scene: Scene) -> GraphScene:
        return lessons.make_classes_figure(scene.run, scene.graph, scene.run.target.labels, "known labels")


class ShuffledSourcePrediction(GraphScenePanel):
    name = "shuffled"

    def get_plotted_run(self, scene: Scene) -> Run:
        return scene.shuffled.run

    def make_scene_figure(self, scene: Scene) -> GraphScene:
        return make_domain_figure(scene.shuffled.run, scene.shuffled.label_iteration, "target", title="Shuffled")


class VectorWave(ScenePanel):
    name = "wave"
    watches = ("run", "position", "vector")

    def make_scene_figure(self, scene: Scene) -> Figure:
        return lessons.make_vector_signal_figure(scene.run, scene.label_iteration, scene.vector_number)


class SourceWave(ScenePanel):
    name = "source-wave"
    domain_name: ClassVar[str] = "source"

    def make_scene_figure(self, scene: Scene) -> Figure:
        return lessons.make_label_signal_figure(scene.run, scene.label_iteration, self.domain_name)


class TargetWave(SourceWave):
    name, domain_name = "target-wave", "target"


class Layers(GraphScenePanel):
    name = "layers"

    def make_scene_figure(self, scene: Scene) -> GraphScene:
        return bound.make_layers_figure(scene.run, scene.label_iteration, scene.bound.layers)


class LayerCounts(ScenePanel):
    name = "layer-counts"

    def make_scene_figure(self, scene: Scene) -> Figure:
        return bound.make_neighbor_counts_figure(scene.bound.layers)


class ErrorBoundChart(ScenePanel, IterationPanel):
    name = "bound"
    make_chart = staticmethod(bound.make_error_bound_figure)

    def make_scene_figure(self, scene: Scene) -> Figure:
        run = scene.run
        return self.make_chart(
            [snapshot_error_bound(snapshot, run.task) for snapshot in run.history], scene.label_iteration
        )


class BoundFactors(ErrorBoundChart):
    name = "bound-factors"
    make_chart = staticmethod(bound.make_factors_figure)


class KernelPanel(ScenePanel):
    watches: ClassVar[tuple[str, ...]] = ("run", "position", "selection", *KERNEL_PARAMETERS)


class KernelFilter(KernelPanel):
    name = "kernel-filter"

    def make_scene_figure(self, scene: Scene) -> Figure:
        return kernels.make_filter_figure(scene.kernel_classifier.kernel_)


class KernelColumn(KernelPanel, GraphScenePanel):
    name = "kernel-column"

    def make_scene_figure(self, scene: Scene) -> GraphScene:
        return kernels.make_column_figure(
            scene.run, scene.target.graph, scene.node_index, scene.kernel_classifier.kernel_.column(scene.node_index)
        )


class KernelClasses(KernelPanel, GraphScenePanel):
    name = "kernel-classes"

    def make_scene_figure(self, scene: Scene) -> GraphScene:
        return kernels.make_classes_figure(scene.run, scene.target.graph, scene.kernel_classifier)


LESSON_PLOT_PANELS = {
    panel.name: panel
    for panel in (
        *(TrueClasses, KnownLabels, ShuffledSourcePrediction, VectorWave, SourceWave, TargetWave),
        *(Layers, LayerCounts, ErrorBoundChart, BoundFactors, KernelFilter, KernelColumn, KernelClasses),
    )
}


def iter_curve_figures(step: Step) -> Iterator[Figure | None]:
    """Solve the scene at each value of `step.curve`. Yield None after each fit, for cancellation, then the figure."""
    assert step.curve is not None
    (name, values), measure, scene = step.curve, MEASURES[step.numbers[0]], solve_step(step)["before"]
    measurements = []
    for value in values:
        measurements.append(measure.compute(scene.with_changes({name: value})))
        yield None
    parameter, title = scene.settings.parameters[name], measure.label[0].upper() + measure.label[1:]
    if None in measurements:
        yield make_message_figure(title, "This measure is undefined in this scene.")
    else:
        is_percentage = measure.format_value is format_percentage
        log_scale = values[0] > 0 and values[-1] >= 20 * values[0]
        yield lessons.make_curve_figure(
            values, measurements, title, typeset_symbols(parameter.label), is_percentage, log_scale
        )
