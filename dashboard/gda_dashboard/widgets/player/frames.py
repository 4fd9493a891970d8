"""The base class of the canvas widgets, which keeps a bounded set of frames in the browser."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import anywidget
import traitlets

from gda_dashboard.figures.scene_encoding import Frame, pack_buffers

CHUNK_COUNT = 8  # as in shared.js
# The limits of one widget. A longer run is sent as a window of frames around the displayed one.
MAX_FRAME_COUNT = 256
MAX_FRAME_BYTES = 24 * 2**20


class FrameCache:
    """The encoded frames of one sequence. It holds those nearest to the displayed one, within the limits."""

    def __init__(self) -> None:
        self.frames: dict[int, Frame] = {}
        self.is_full = False

    def get_frame(self, index: int, encode_frame: Callable[[int], Frame]) -> Frame:
        """Return the frame at `index`, and encode it if it is not cached."""
        frame = self.frames.get(index) or encode_frame(index)
        self.frames = self.frames | {index: frame}
        return frame

    def needs_frames(self, index: int, count: int) -> bool:
        """Return whether a frame near `index` is missing from a sequence of `count` frames."""
        margin = max(len(self.frames) // 4, 1)
        is_missing = any(
            other not in self.frames for other in range(max(index - margin, 0), min(index + margin + 1, count))
        )
        return is_missing or (len(self.frames) < count and not self.is_full)

    def iter_fill(self, index: int, count: int, encode_frame: Callable[[int], Frame]) -> Iterator[None]:
        """Encode the frames nearest to `index` up to the limits, and discard the others. Yield after each frame."""
        window: dict[int, Frame] = {}
        buffers: dict[str, bytes] = {}
        byte_count = 0
        for other in sorted(range(count), key=lambda other: abs(other - index))[:MAX_FRAME_COUNT]:
            frame = self.get_frame(other, encode_frame)
            byte_count += sum(len(content) for key, content in frame.buffers.items() if key not in buffers)
            if window and byte_count > MAX_FRAME_BYTES:
                break
            # Equal buffers share one object.
            frame.buffers = {key: buffers.setdefault(key, content) for key, content in frame.buffers.items()}
            window[other] = frame
            yield
        self.frames, self.is_full = window, len(window) < count


class FrameWidget(anywidget.AnyWidget):
    """A widget whose traits hold a sequence of frames, so that its state alone can be played, stored or prerendered.

    A changed trait is sent whole. The buffers are therefore spread over several chunk traits, and an update writes
    only the buffers that the browser lacks. Widgets with the same `group` share a playhead in the browser.
    """

    _options = traitlets.Dict(read_only=True).tag(sync=True)
    _frames = traitlets.Dict(read_only=True).tag(sync=True)
    _index = traitlets.Int(read_only=True).tag(sync=True)
    _chunk_0, _chunk_1, _chunk_2, _chunk_3, _chunk_4, _chunk_5, _chunk_6, _chunk_7 = (
        traitlets.Dict(read_only=True).tag(sync=True) for _ in range(CHUNK_COUNT)
    )

    def __init__(self, group: str, name: str, css: str) -> None:
        super().__init__(_dom_classes=css.split())
        self.set_trait("_options", {"group": group, "name": name})
        self._sequence: object = None
        self._version = 0
        self.on_msg(lambda _widget, message, _buffers: self._receive(message))

    @property
    def description(self) -> dict[str, Any] | None:
        """The description of the displayed frame, or None before the first one."""
        return self._frames.get("descriptions", {}).get(str(self._index))

    def show_frames(self, frames: Mapping[int, Frame], count: int = 1, index: int = 0, sequence: object = None) -> None:
        """Display the frame at `index` of `count`, of which `frames` are available.

        The browser animates a change of `index` as a step only while `sequence` is the same object.
        """
        self._version += sequence is None or sequence is not self._sequence
        self._sequence = sequence
        descriptions = {str(position): frame.description for position, frame in frames.items()}
        with self.hold_sync():
            self._store_buffers({key: content for frame in frames.values() for key, content in frame.buffers.items()})
            self.set_trait("_frames", {"count": count, "version": self._version, "descriptions": descriptions})
            self.set_trait("_index", index)

    def _receive(self, message: object) -> None:
        """Handle a message from the browser."""

    def _store_buffers(self, buffers: dict[str, bytes]) -> None:
        chunks: dict[str, dict[str, Any]] = {
            name: getattr(self, name) for name in (f"_chunk_{index}" for index in range(CHUNK_COUNT))
        }
        if buffers.keys() <= {key for chunk in chunks.values() for key in chunk.get("ranges", ())}:
            return
        used_sizes = {
            name: sum(len(buffers.get(key, b"")) for key in chunk.get("ranges", ())) for name, chunk in chunks.items()
        }
        # Replace the least used chunk, and clear the mostly unused ones, which bounds the browser's memory.
        replaced_name = min(used_sizes, key=used_sizes.__getitem__)
        for name, chunk in chunks.items():
            if name != replaced_name and 2 * used_sizes[name] >= len(chunk.get("bytes", b"")):
                buffers = {key: content for key, content in buffers.items() if key not in chunk.get("ranges", ())}
            elif name != replaced_name:
                self.set_trait(name, {})
        self.set_trait(replaced_name, pack_buffers(buffers))
