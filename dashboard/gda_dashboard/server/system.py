"""Operating system settings that Jupyter Server adjusts at start and Voila does not."""

import contextlib
import mimetypes
import sys

# Browsers reject a module or a style sheet of another type, and the Windows registry can map these to text/plain.
MIME_TYPES = {".js": "text/javascript", ".css": "text/css", ".json": "application/json", ".svg": "image/svg+xml"}


def register_mime_types() -> None:
    """Override the system's MIME types for the page's static files."""
    for suffix, mime_type in MIME_TYPES.items():
        mimetypes.add_type(mime_type, suffix)


def raise_open_file_limit(required_count: int) -> int:
    """Raise the soft limit on open files towards `required_count`, and return how many of them can be open."""
    if sys.platform == "win32":
        return required_count
    import resource

    def get_limits() -> list[int]:
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        return [required_count if limit == resource.RLIM_INFINITY else min(limit, required_count) for limit in limits]

    soft_limit, hard_limit = get_limits()
    if soft_limit < hard_limit:
        with contextlib.suppress(ValueError, OSError):  # macOS has a further maximum, kern.maxfilesperproc.
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    return get_limits()[0]
