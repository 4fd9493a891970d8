"""The side bar: the data, the labels and the method's parameters."""

import ipywidgets

from gda_core.parameters import VARIANT_SETTINGS
from gda_dashboard.model.state import State
from gda_dashboard.shell.dataset_download import DatasetDownload
from gda_dashboard.shell.hand_labels import HandLabelSummary
from gda_dashboard.widgets.containers import Text, make_box, make_button, set_class
from gda_dashboard.widgets.controls import DEGREE_BOUNDS, DEGREES, SettingControl, has_control, make_setting_control

MAIN_PARAMETERS = ("n_neighbors", "n_components", "mu", DEGREES, "w_min", "variant")
HINT = "Point at a control to see what it does. Space plays, the arrow keys step, and P enlarges the font."


class Sidebar(ipywidgets.Box):
    """Controls for the parameters that the data set and the method declare. Collapsed ones are created lazily."""

    def __init__(self, state: State) -> None:
        super().__init__(_dom_classes=["gda-sidebar"])
        self.state = state
        self._controls: dict[str, SettingControl] = {}
        self._is_expanded = False
        self._download = DatasetDownload(state)
        self._more_button = make_button(
            "More settings", self._toggle_expanded, "Shows the rest of the settings.", "gda-more"
        )
        self._reset_button = make_button(
            "Reset",
            state.reset_settings,
            "Restores this data set's default settings. Your labels and drawing stay.",
            "gda-reset",
        )
        self._data_group, self._method_group, self._extra_group = (
            make_box("gda-group gda-compact"),
            make_box("gda-group"),
            make_box("gda-group gda-extra"),
        )
        self._label_group = make_box(
            "gda-group gda-compact",
            *map(self._get_control, ("labels_per_class", "seed", "shuffle_source")),
            HandLabelSummary(state),
        )
        groups = make_box("gda-groups", self._data_group, self._label_group, self._method_group, self._extra_group)
        self.children = (groups, make_box("gda-row", self._more_button, self._reset_button), Text(HINT, "gda-hint"))
        state.watch(self._update_controls, "dataset", "method", "variant", "hide", "last_error")
        self._update_controls()

    def has_visible_control(self, setting: str | None) -> bool:
        """Return whether the control of `setting` is visible, and can therefore display its error."""
        groups = (self._data_group, self._label_group, self._method_group, self._extra_group)
        controls = [child for group in groups for child in group.children if isinstance(child, SettingControl)]
        return "gda-gone" not in self._dom_classes and any(
            setting in control.names and "gda-gone" not in control._dom_classes for control in controls
        )

    def _get_control(self, name: str) -> SettingControl:
        if name not in self._controls:
            self._controls[name] = make_setting_control(self.state, name)
        return self._controls[name]

    def _update_controls(self) -> None:
        settings = self.state.settings
        options = [parameter.name for parameter in settings.entry.parameters if has_control(parameter)]
        declared = [parameter.name for parameter in settings.method_parameters]
        preset_values = VARIANT_SETTINGS.get(settings.values.get("variant", ""), {})
        declared = [name for name in declared if name not in preset_values]
        if set(DEGREE_BOUNDS) <= set(declared):
            declared = [DEGREES if name in DEGREE_BOUNDS else name for name in declared]
        main = [name for name in MAIN_PARAMETERS if name in declared]
        extra = [name for name in declared if name not in main] + ["target_fraction"]
        if self.state.last_error and self.state.last_error.setting in extra:
            self._is_expanded = True
        self._data_group.children = (self._get_control("dataset"), self._download, *map(self._get_control, options))
        self._method_group.children = tuple(map(self._get_control, ("method", *main)))
        self._extra_group.children = tuple(map(self._get_control, extra)) if self._is_expanded else ()
        self._more_button.description = "Fewer settings" if self._is_expanded else "More settings"
        set_class(self._more_button, "gda-gone", "more" in self.state.hidden)
        set_class(self._reset_button, "gda-gone", "reset" in self.state.hidden)

    def _toggle_expanded(self) -> None:
        self._is_expanded = not self._is_expanded
        self._update_controls()
