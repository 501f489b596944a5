import os

from tests.checkout import changed_since, written_at


def test_the_guard_sees_what_a_run_writes_and_not_what_an_editor_does(tmp_path):
    def write(*names):
        for path in map(tmp_path.joinpath, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    write(".viz/stats.json", "data/gone", "data/kept", "env/pyvenv.cfg")
    before = written_at(tmp_path)
    os.utime(tmp_path / ".viz/stats.json", (0, 0))
    (tmp_path / "data/gone").unlink()
    write("conf/local/new.yml", "src/edited.py", "src/__pycache__/a.pyc", "env/installed")
    assert changed_since(before, tmp_path) == [".viz/stats.json", "conf/local/new.yml", "data/gone"]
