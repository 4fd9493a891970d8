import pytest

CUSTOM_LESSON = """
title = "Noise <b>and</b> moons"
summary = "A teacher's own."
scene = { dataset = "moons", method = "sda" }

[[step]]
title = "More noise"
scene = { noise = 0.05 }
text = "The error is {{error}}. <img src=x onerror=alert(1)> [A link](javascript:alert(1))"
question = "What will noise do?"
choices = ["Help", "Hurt"]
answer = "Hurt"
task = "Raise the noise to 0.3."
try = { noise = 0.3 }
numbers = ["error"]
explanation = "From {{before.error}} to {{after.error}}."
check = ["after.error > before.error"]
"""


@pytest.fixture
def write_lesson(tmp_path):
    """Return a function that writes `CUSTOM_LESSON` to the file `name`, with `old` replaced by `new`."""

    def write_file(old="", new="", name="noise.toml"):
        assert old in CUSTOM_LESSON
        (tmp_path / name).write_text(CUSTOM_LESSON.replace(old, new), encoding="utf-8")
        return tmp_path / name

    return write_file
