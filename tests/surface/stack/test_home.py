import pytest

from wellworn.home import Home
from wellworn_core.errors import BadInput


@pytest.mark.parametrize("setting", ["mon dossier/é", "~/mon dossier/é"])
def test_the_setting_names_the_home_and_locating_creates_nothing(tmp_path, monkeypatch, setting):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WELLWORN_HOME", setting)

    assert Home.locate().path == tmp_path / "mon dossier" / "é"
    assert list(tmp_path.iterdir()) == []


def test_an_empty_setting_means_the_platforms_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("WELLWORN_HOME", "")

    assert Home.locate().path == tmp_path / "wellworn"


def test_an_existing_folder_is_closed_to_other_users(tmp_path):
    tmp_path.chmod(0o755)

    Home(tmp_path).create()

    assert tmp_path.stat().st_mode & 0o777 == 0o700


def test_a_folder_shared_between_users_is_refused_and_untouched(tmp_path):
    tmp_path.chmod(0o1777)

    with pytest.raises(BadInput, match="shared between users"):
        Home(tmp_path).create()

    assert tmp_path.stat().st_mode & 0o7777 == 0o1777


def test_a_file_in_place_of_the_home_is_named(tmp_path):
    (tmp_path / "notes").touch()

    with pytest.raises(BadInput, match="notes as a folder: it is a file"):
        Home(tmp_path / "notes").create()
