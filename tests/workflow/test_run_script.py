"""What ./run decides on other machines. Stand-ins for their commands note what it would install."""

import ast
import shutil
import subprocess

import pytest
from samples import ROOT

# As `python3 -m venv` it copies itself into .venv, where it also plays pip and uv.
PYTHON = """#!/bin/sh
case "$*" in
    -V) echo "Python $VERSION" ;;
    "-m venv"*) rm -rf .venv; mkdir -p .venv/bin
        for name in python uv snakemake pytest ruff conceptlayers; do
            cp "$0" .venv/bin/$name
        done ;;
    *" install "*torch*) echo "$*" >> installs
        case "$*" in $TORCH_AT) mkdir -p .venv/lib/python/site-packages/torch-2.dist-info ;;
            *) exit 1 ;; esac ;;
    *" install "*) echo "$*" >> installs; exit ${FAILURE:-0} ;;
esac
"""
UNAME = '#!/bin/sh\n[ "$1" = -s ] && echo "${SYSTEM% *}" || echo "$SYSTEM"\n'


@pytest.fixture
def run(tmp_path):
    for name in ("run", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("bash", "dirname", "cat", "cksum", "grep", "rm", "mkdir", "cp"):
        (tools / name).symlink_to(shutil.which(name))

    def run(command, has=(), **machine):
        """Return the process, and the lines of the installers that it called."""
        scripts = {"python3": PYTHON, "uname": UNAME, "sw_vers": '#!/bin/sh\necho "$MACOS"\n'}
        for name, script in (scripts | dict.fromkeys(has, "")).items():
            (tools / name).write_text(script)
            (tools / name).chmod(0o755)
        (tmp_path / "installs").write_text("")
        usual = {"PATH": tools, "SYSTEM": "Linux x86_64", "VERSION": "3.12.1", "TORCH_AT": "*"}
        arguments = [tmp_path / "run", *command.split()]
        process = subprocess.run(arguments, env=usual | machine, capture_output=True, text=True)
        return process, (tmp_path / "installs").read_text().splitlines()

    return run


@pytest.mark.parametrize(
    ("machine", "message"),
    [
        ({"VERSION": "3.15.0"}, "3.11 to 3.14 is needed, and python3 is Python 3.15.0"),
        ({"VERSION": "3.10.12"}, "3.11 to 3.14"),
        ({"PYTHON": "python9"}, "python9 is missing"),
        ({"SYSTEM": "Darwin x86_64"}, "Intel Macs"),
        ({"SYSTEM": "Darwin arm64", "MACOS": "13.6.1"}, "macOS 14 or newer, and this is 13.6.1"),
        ({"SYSTEM": "MINGW64_NT-10.0 x86_64"}, "need WSL"),
        ({"SYSTEM": "FreeBSD amd64"}, "no build for FreeBSD amd64"),
    ],
)
def test_an_unsupported_platform_is_named_at_once(run, tmp_path, machine, message):
    process, _ = run("snakemake", **machine)
    (line,) = process.stderr.splitlines()
    assert message in line
    assert process.returncode == 1
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(
    ("machine", "tries"),
    [
        ({}, ["cpu"]),
        ({"TORCH_AT": "*--index-url*"}, ["cpu", "cpu"]),
        ({"TORCH_AT": "*[0-9]"}, ["cpu", "cpu", "usual"]),
        ({"has": ["nvidia-smi"]}, ["usual"]),
        ({"has": ["sbatch"]}, ["usual"]),
        ({"has": ["sbatch"], "CONCEPTLAYERS_TORCH": "cpu"}, ["cpu"]),
        ({"CONCEPTLAYERS_TORCH": "cuda"}, ["usual"]),
        ({"SYSTEM": "Darwin arm64", "MACOS": "26.0"}, ["usual"]),
    ],
)
def test_only_a_linux_machine_with_no_gpu_is_spared_cuda(run, machine, tries):
    process, installs = run("snakemake", **machine)
    assert process.returncode == 0
    assert ["cpu" if "+cpu" in line else "usual" for line in installs if "torch" in line] == tries


def test_each_command_adds_what_it_needs_once(run):
    def asked(command):
        process, installs = run(command)
        assert process.returncode == 0
        return [line.split()[-1] for line in installs]

    assert asked("ruff check") == ["ruff"]
    torch, workflow = asked("snakemake --cores 8")
    assert torch.startswith("torch==")
    assert workflow == ".[workflow]"
    assert asked("snakemake") == []
    assert asked("conceptlayers app") == [".[app]"]
    assert asked("conceptlayers export") == [".[gguf,onnx]"]
    assert asked("pytest") == ["requirements.txt"]
    assert asked("conceptlayers explain") == []


def test_a_failed_install_is_tried_again(run):
    assert run("snakemake", FAILURE="1")[0].returncode == 1
    process, installs = run("snakemake")
    assert process.returncode == 0
    assert len(installs) == 1


def test_the_tests_for_macos_and_windows_import_only_what_is_there():
    absent = ("conceptlayers.studies", "conceptlayers.app", "runs", "snakemake", "datasets", "yaml")
    absent += ("gradio", "matplotlib", "onnx", "gguf", "playwright", "fcntl", "resource", "pty")
    files = (ROOT / ".ci/library-tests.txt").read_text().split()
    for file in ["tests/conftest.py", *files]:
        for node in ast.parse((ROOT / file).read_text(encoding="utf-8")).body:
            names = [node.module] if isinstance(node, ast.ImportFrom) else []
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            assert not [name for name in names if name.startswith(absent)], file
