import pytest

from conceptlayers.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder. Give its output or, if it is to fail, its last line."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        try:
            found = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            found = stop.code
        output = capsys.readouterr()
        assert found == status, output.err
        return "".join(output.err.splitlines()[-1:]) if status else output.out

    return call
