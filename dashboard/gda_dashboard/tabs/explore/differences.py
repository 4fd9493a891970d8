"""The caption that compares a pinned run with the current one."""

from gda_dashboard.model.run import Run

_MAX_VALUE_LENGTH = 20


def format_differences(pinned: Run, run: Run) -> str:
    """List every setting that both runs have and in which `pinned` differs from `run`, with its value in `pinned`."""
    differences = []
    if pinned.settings.entry is not run.settings.entry:
        differences.append(pinned.settings.entry.title)
    if pinned.method != run.method:
        differences.append(pinned.model.title)
    for name, value in pinned.values.items():
        if name not in ("dataset", "method") and run.values.get(name, value) != value:
            differences.append(_format_setting(pinned, name))
    return f"Pinned: {', '.join(differences)}" if differences else "Pinned. Now change a setting."


def _format_setting(run: Run, name: str) -> str:
    label, value = run.settings.parameters[name].label, run.resolved_settings.get(name, run.values[name])
    if name == "labels":
        return "other hand labels"
    if isinstance(value, bool):
        return f"{label} {'on' if value else 'off'}"
    text = f"{value:.4g}" if isinstance(value, float) else "auto" if value in (None, "") else str(value)
    return f"other {label}" if len(text) > _MAX_VALUE_LENGTH else f"{label} = {text}"
