"""Conversion between settings and the query string of the page's URL."""

from difflib import get_close_matches
from urllib.parse import parse_qsl, urlencode

from gda_core.errors import InputError
from gda_core.registry import get_method_class, list_method_names
from gda_dashboard.model.catalogue import USER_PREFIX
from gda_dashboard.model.settings import LABELS, PIN, Settings, is_tab_setting

MAX_QUERY_LENGTH = 32_000
# Proxies commonly reject a URL of more than 8 kB.
MAX_LABELS_LENGTH = 2_000
# The link field that lists the settings whose values are in the browser's storage instead of the link.
STORED_FIELD = "stored"
_REQUIRED_FIELDS = ("dataset", "method", "seed")
_SERVER_FIELDS = ("token",)


def write_link(settings: Settings, include_private: bool = False) -> str:
    """Return the query string of `settings`: the data set, method and seed, and every non-default value.

    Unless `include_private` is True, `STORED_FIELD` replaces the values that quote a user's data or are too long.
    """
    defaults = Settings(settings.entries, settings.dataset, {"method": settings.method}, settings.tab_parameters).values
    fields = {
        name: value for name, value in settings.values.items() if name in _REQUIRED_FIELDS or value != defaults[name]
    }
    # A tab declares its parameters when it is first opened. Until then, its fields pass through unchanged.
    fields |= {name: value for name, value in settings.overrides.items() if "." in name and name not in defaults}
    texts = {name: _format_value(value) for name, value in fields.items()}
    if not include_private and (private_names := _list_private_fields(texts)):
        texts = {name: text for name, text in texts.items() if name not in private_names}
        texts[STORED_FIELD] = ",".join(private_names)
    return urlencode(texts, safe=",:/")


def read_link(query: str) -> dict[str, str]:
    """Return the unparsed setting values in `query`, by name."""
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"The link has {len(query):,} characters; the maximum is {MAX_QUERY_LENGTH:,}.")
    return parse_query(query)


def parse_query(query: str) -> dict[str, str]:
    """Return the fields of `query`, which the page itself wrote and which may have any length."""
    fields = parse_qsl(query.removeprefix("?"), keep_blank_values=True)
    return {name: value for name, value in fields if name not in _SERVER_FIELDS}


def has_settings(settings: Settings, query: str) -> bool:
    """Return whether `query` has a field other than those that servers and web sites add."""
    try:
        return any(drop_unknown_fields(settings, read_link(query)))
    except InputError:
        return True


def drop_unknown_fields(settings: Settings, fields: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return the `fields` that are settings, and a warning for each other field that resembles a setting.

    Mail programs and web sites append fields of their own, such as utm_source. Those cause no warning.
    """
    selectors: dict[str, str] = {name: fields[name] for name in ("dataset", "method") if name in fields}
    parameters = settings.with_changes(selectors, reset=True, from_text=True).parameters
    known_fields = {name: text for name, text in fields.items() if name in parameters or is_tab_setting(name)}
    declared_names = {p.name for entry in settings.entries.values() for p in entry.parameters}
    declared_names |= {p.name for method in parameters["method"].choices for p in get_method_class(method).parameters}
    warnings = []
    for name in sorted(fields.keys() - known_fields.keys()):
        if name in declared_names:
            warnings.append(f"The link's {name} was ignored: this data set and method have no such setting.")
        elif matches := get_close_matches(name[:60], parameters, n=1, cutoff=0.8):
            warnings.append(f"The link's {name[:60]} was ignored: there is no such setting. Did you mean {matches[0]}?")
    return known_fields, warnings


def _list_private_fields(fields: dict[str, str]) -> list[str]:
    """Return the names of the `fields` that can contain class names of a user's data, or are too long for a URL."""
    names = []
    if fields.get("dataset", "").startswith(USER_PREFIX):
        parameters = (LABELS, *(p for method in list_method_names() for p in get_method_class(method).parameters))
        names = sorted({p.name for p in parameters if p.name in fields and p.kind is str and not p.choices})
    elif len(fields.get(LABELS.name, "")) > MAX_LABELS_LENGTH:
        names = [LABELS.name]
    if fields.get(PIN.name) and _list_private_fields(parse_query(fields[PIN.name]) | {PIN.name: ""}):
        names.append(PIN.name)
    return names


def _format_value(value: object) -> str:
    if value is None:
        return "auto"
    return str(value).lower() if isinstance(value, bool) else str(value)
