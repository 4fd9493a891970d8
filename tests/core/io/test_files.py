"""Text decoding."""

import pytest

from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task
from gda_core.io.files import File


def test_encoding_option_decodes_code_page(source, target, save_file):
    source["label"], target["label"] = (frame["label"].replace("Café", "кот") for frame in (source, target))
    task = read_task(save_file("s.csv", source, encoding="cp1251"), save_file("t.csv", target), encoding="cp1251")
    assert task.source.y[0] == task.target.y[0] == "кот"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["ü", "ç€", "µm", "Ø—é"])
def test_single_non_ascii_character_is_decoded(name, encoding):
    file = File("t.csv", f"id,a,label\n{name},1.5,p\nb,2.5,q\n".encode(encoding))
    assert read_task(file, file).identifiers["id"][0] == name


def test_windows_1252_fallback_is_reported():
    content = "id,a,label\nкот,1.5,p\nb,2.5,q\n"
    file = File("t.csv", content.encode("cp1251"))
    assert "decoded as Windows-1252. If 'êîò' is wrong" in read_task(file, file).describe()
    task = read_task(File("s.csv", content.encode()), file, encoding="CP1251")
    assert task.identifiers["id"][0] == task.source.ids[0] == "кот" and file.notes == []


def test_undecodable_text_requires_encoding_option():
    file = File("t.csv", "id,a,label\n猫、犬,1.5,p\nb,2.5,q\n".encode("shift_jis"))
    with pytest.raises(ParameterError, match="Set encoding"):
        read_task(file, file)
    assert read_task(file, file, encoding="shift_jis").identifiers["id"][0] == "猫、犬"


def test_size_error_names_file_size_and_maximum(tmp_path):
    with open(path := tmp_path / "target.csv", "wb") as file:
        file.truncate(812_000_000)
    with pytest.raises(InputError, match=r"^target.csv: The file size is 812 MB; the maximum is 500 MB\.$"):
        read_task(path, path)
