"""Reading valid and invalid lesson files, and the `gda lessons` command."""

import re
from pathlib import Path

import pytest

from gda_core.errors import InputError
from gda_dashboard.cli.main import main
from gda_dashboard.lessons.claims import parse_claim
from gda_dashboard.lessons.reader import MAX_FILE_BYTES, read_lesson, read_lessons, read_valid_lessons
from gda_dashboard.lessons.text import render_html

TRY_LINE = "try = { noise = 0.3 }"
INVALID_EDITS = [
    ('title = "More noise"', 'title = "More noise', "not valid TOML.*line 7"),
    ('title = "More noise"', "", "step 1: 'title' is missing"),
    ('title = "More noise"', "title = 3", "'title' must be a quoted string; got 3"),
    ("[[step]]", "[[steps]]", "Did you mean 'step'"),
    ("question", "qestion", "step 1: 'qestion' is not a key. Did you mean 'question'"),
    ('"moons"', '"mons"', "step 1: scene: .*moons"),
    ("noise = 0.3", "noise = -1", "step 1: try: .*noise"),
    ("noise = 0.3", "nois = 0.3", "step 1: try: .*'nois'"),
    ("noise = 0.3", "w_min = 0.3", "step 1: try: .*'w_min'"),
    ("noise = 0.3", 'dataset = "bands"', "'try' cannot set 'dataset'"),
    ("noise = 0.05", 'tab = "edges"', "cannot set 'tab'"),
    ("noise = 0.05", "noise = [1]", "step 1: scene: "),
    ("noise = 0.05", "method = [1]", "step 1: scene: "),
    ("noise = 0.05", "dataset = 2020-01-01", "step 1: scene: "),
    ('answer = "Hurt"', 'answer = "hurts"', "must exactly match one of .*; got 'hurts'"),
    ('answer = "Hurt"', "", "'answer' is missing"),
    ('"Help", "Hurt"', '"Hurt", "Hurt"', "'choices' must be 2 to 5 distinct strings"),
    ('"Help", "Hurt"', '"a", "b", "c", "d", "e", "Hurt"', "'choices' must be 2 to 5 distinct strings"),
    ('"Help", "Hurt"', "1, 2", "'choices' must be a quoted string; got 1"),
    ("{{error}}", "{{eror}}", "Did you mean 'error'"),
    ('["error"]', '["noise"]', "not a measured number"),
    ("after.error > before.error", "after.error is larger", "must compare two numbers"),
    ("after.error > before.error", "after.eror > 0", "Did you mean 'error'"),
    (TRY_LINE, TRY_LINE + '\nplots = ["taget"]', "Did you mean 'target'"),
    (TRY_LINE, TRY_LINE + f"\nplots = {['source'] * 7}", "'plots' has 7 items; the maximum is 6"),
    ('numbers = ["error"]', "curve = { noise = [0.1, 0.2] }", "'numbers' is missing"),
    (TRY_LINE, TRY_LINE + '\ncontrols = ["degrees"]', "not a control for this data set and method"),
    (TRY_LINE, TRY_LINE + "\ncurve = { noise = [0.1] }", "'curve' must be one setting"),
    (TRY_LINE, TRY_LINE + "\ncurve = { noise = [0.1, -5] }", "step 1: curve: "),
    ("The error is", r"$\lambda$ is", "backslash"),
    ("The error is", r"$\beta$ is", "backslash"),
    ("The error is", r"$\frac12 \theta$ is", "backslash"),
    ("The error is", r"$\nu$ is", "backslash"),
]


@pytest.mark.parametrize(("old", "new", "message"), INVALID_EDITS)
def test_invalid_lesson_error_names_file_and_cause(write_lesson, old, new, message):
    with pytest.raises(InputError, match=f"noise.toml: .*{message}"):
        read_lesson(write_lesson(old, new))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "'title' is missing"),
        ("title = 'é'".encode("utf-16"), "UTF-8"),
        (b"#" * (MAX_FILE_BYTES + 1), "1,000,001 bytes; the maximum"),
    ],
    ids=["empty", "utf-16", "huge"],
)
def test_unreadable_file_raises_input_error(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_lessons([tmp_path])


def test_bom_and_crlf_do_not_change_lesson(write_lesson):
    file = write_lesson()
    expected = read_lesson(file)
    file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    assert vars(read_lesson(file).steps[0]) == vars(expected.steps[0])


def test_directory_is_sorted_by_numeric_prefix(write_lesson, tmp_path):
    for name in ("10-c.toml", "2-b.toml", "1-z.toml"):
        write_lesson(name=name)
    assert [lesson.name for lesson in read_lessons([tmp_path])] == ["z", "b", "c"]
    write_lesson(name="3-b.toml")
    with pytest.raises(InputError, match="already named 'b'"):
        read_lessons([tmp_path])


def test_html_in_lesson_text_is_escaped(write_lesson):
    markup = render_html(read_lesson(write_lesson()).steps[0].text + " $<i>$", lambda name: "5%")
    assert "<img" not in markup and "<i>" not in markup and 'href="javascript' not in markup and ">5%<" in markup


@pytest.mark.parametrize(
    ("text", "expected"),
    [("after.x < 0.5 * before.x", True), ("after.x >= 21%", False), ("2e-1 == after.x", True), ("after.y < 1", False)],
)
def test_claim_evaluates_comparison(text, expected):
    assert parse_claim(text).evaluate({"after.x": 0.2, "before.x": 0.5}.get) is expected


def test_lessons_command_exit_codes(write_lesson, capsys):
    assert main(["lessons", str(write_lesson())]) == 0
    assert main(["lessons", str(write_lesson("after.error >", "after.error <"))]) == 1
    assert "FAILS  after.error < before.error" in capsys.readouterr().out
    assert main(["lessons", str(write_lesson("noise = 0.3", "labels_per_class = 0"))]) == 1
    assert "no labels" in capsys.readouterr().out
    assert main(["lessons", str(write_lesson("[[step]]", "[[stp]]"))]) == 2


@pytest.mark.slow
def test_serve_command_rejects_invalid_lesson(write_lesson, tmp_path, capsys):
    assert main([str(write_lesson("question", "qestion"))]) == 2
    assert main([str(tmp_path / "missing.toml")]) == 2
    assert re.search("qestion.*missing.toml", capsys.readouterr().err, re.DOTALL)


def test_documented_example_passes_checks(tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "teaching.md").read_text(encoding="utf-8")
    (tmp_path / "noise.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    assert main(["lessons", str(tmp_path)]) == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{{error}}", "$m = {{mu}}$", "inside a formula"),
        ("{{error}}", "{{K}}", "Did you mean 'n_neighbors'"),
        ("{{error}}", "{after.error}", "not a placeholder"),
        ("{{error}}", "{{after error}}", "not a placeholder"),
        ("{{error}}", "{{error}", "not a placeholder"),
        ("{{error}}", r"$\\mu", "outside a formula"),
        ('"Help"', '"$x^2$"', "plain text"),
        ("More noise", "Noise {{noise}}", "plain text"),
        ("noise = 0.05", "K = 5", "Did you mean 'n_neighbors'"),
        ("noise = 0.3", '"μ" = 5', "Did you mean 'mu'"),
    ],
)
def test_text_that_would_show_its_markup_is_rejected(write_lesson, old, new, message):
    with pytest.raises(InputError, match=message):
        read_lesson(write_lesson(old, new))


@pytest.mark.parametrize("text", ["`{x}`", "$x^{a_{1}}$", "the set {1, 2}", "from $5 to $10"])
def test_braces_and_dollar_signs_in_ordinary_text_are_accepted(write_lesson, text):
    assert text in read_lesson(write_lesson("{{error}}", text)).steps[0].text


def test_invalid_file_does_not_hide_the_others(write_lesson, tmp_path):
    write_lesson(name="valid.toml")
    write_lesson("[[step]]", "[[stp]]", name="invalid.toml")
    lessons, errors = read_valid_lessons([tmp_path])
    assert [lesson.name for lesson in lessons] == ["valid"]
    assert ["invalid.toml" in str(error) for error in errors] == [True]


def test_glossary_marks_the_first_use_of_a_term_outside_markup():
    markup = render_html("SDA-DAGL, a kernel, a kernel, $signal$, `degree` and {{layers}}.", lambda name: "3")
    assert re.findall(r"<dfn [^>]*>(.*?)</dfn>", markup) == ["SDA-DAGL", "kernel"]
