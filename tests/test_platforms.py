"""What differs on macOS, on Windows and with a GPU. These are stand-ins, which run anywhere."""

import ast
import shutil
import sys
from pathlib import Path

import pytest
import torch
from samples import ROOT

import conceptlayers
from conceptlayers import hardware
from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path

OLD_CARD = "CUDA error: no kernel image is available for execution on the device\nCompile with..."


@pytest.fixture
def cards(monkeypatch):
    """A list that says of each CUDA card whether it works. Its tensors are the CPU's."""
    working = []
    ones = torch.ones

    def on_card(*shape, device):
        if not working[torch.device(device).index or 0]:
            raise RuntimeError(OLD_CARD)
        return ones(*shape)

    monkeypatch.setattr(torch, "ones", on_card)
    monkeypatch.setattr(torch.cuda, "device_count", working.__len__)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.delenv("CONCEPTLAYERS_DEVICE", raising=False)
    hardware._best_device.cache_clear()
    yield working
    hardware._best_device.cache_clear()


@pytest.mark.parametrize(
    ("working", "device"),
    [([], "cpu"), ([True], "cuda"), ([False], "cpu"), ([False, True], "cuda:1")],
)
def test_auto_takes_the_first_card_that_works(cards, working, device, caplog):
    cards += working
    assert hardware.pick_device() == hardware.pick_device() == torch.device(device)
    assert caplog.text.count("no kernel image") == (working == [False])


def test_a_named_card_that_fails_is_one_line(cards):
    cards.append(False)
    with pytest.raises(InputError, match=r"'cuda' can't compute \(.*on the device\)\. Choose"):
        hardware.pick_device("cuda")
    with pytest.raises(InputError, match="'cuda:1' is not available"):
        hardware.pick_device("cuda:1")


def test_a_variable_says_what_auto_means(cards, monkeypatch):
    """A virtual Mac, as CI has, offers a GPU that fails only when a model is put on it."""
    cards.append(True)
    monkeypatch.setenv("CONCEPTLAYERS_DEVICE", "cpu")
    assert hardware.pick_device().type == "cpu"
    assert hardware.pick_device("cuda").type == "cuda"


def test_a_seed_touches_no_other_device_and_is_given_back(cards, monkeypatch):
    cards += [True, True]
    for name in ("get_rng_state", "manual_seed_all"):
        monkeypatch.setattr(torch.cuda, name, lambda *_: pytest.fail("A card was touched."))
    before = torch.get_rng_state()
    with hardware.seeded(3, torch.device("cpu")):
        drawn = torch.rand(2)
    assert drawn.equal(torch.rand(2, generator=torch.Generator().manual_seed(3)))
    assert torch.get_rng_state().equal(before)


def test_the_cpu_needs_no_driver(monkeypatch):
    monkeypatch.setattr(torch, "cuda", None)
    monkeypatch.setattr(torch.backends.mps, "is_available", None)
    assert hardware.pick_device("cpu").type == "cpu"


def test_a_folder_survives_a_replacement_that_windows_refuses(tmp_path, monkeypatch):
    def held_open(*_):
        raise PermissionError("Access is denied")

    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").write_text("old")
    monkeypatch.setattr(Path, "replace", held_open)
    with pytest.raises(PermissionError), atomic_path(tmp_path / "model") as draft:
        draft.mkdir()
    assert (tmp_path / "model/weights").read_text() == "old"
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]


POSIX_ONLY = {"fcntl", "grp", "pwd", "resource", "termios"}
POSIX_ONLY |= {f"os.{name}" for name in ("fork", "getuid", "killpg", "sched_getaffinity", "uname")}
POSIX_ONLY |= {f"signal.{name}" for name in ("SIGALRM", "SIGHUP", "SIGKILL", "SIGPIPE", "alarm")}


def assumptions(source):
    """Yield the lines that need POSIX, or open text in the machine's own encoding."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.alias(name=name) | ast.ImportFrom(module=name) if name in POSIX_ONLY:
                yield node.lineno
            case ast.Attribute(value=ast.Name(id=module), attr=name):
                if f"{module}.{name}" in POSIX_ONLY:
                    yield node.lineno
            case ast.Call(
                func=ast.Attribute(
                    attr="open", value=ast.Name(id="os" | "Folder" | "Image" | "StateCache")
                )
            ):
                pass
            case ast.Call(
                func=ast.Attribute(attr="open" | "read_text" | "write_text") | ast.Name(id="open")
            ):
                given = {keyword.arg for keyword in node.keywords}
                given |= {each.value for each in node.args if isinstance(each, ast.Constant)}
                if not given & {"encoding", "utf-8", "rb", "wb", "ab", "r+b"}:
                    yield node.lineno


def test_the_source_assumes_nothing_of_posix():
    assert sorted(assumptions("import fcntl\nos.fork()\npath.read_text()\nopen(a)")) == [1, 2, 3, 4]
    files = (ROOT / "src").rglob("*.py")
    assert not [(file.name, line) for file in files for line in assumptions(file.read_bytes())]


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
@pytest.mark.parametrize("name", ["1", "1-classifier", "2-encoder", "2-decoder"])
def test_on_windows_a_loaded_model_holds_none_of_its_files(name, monkeypatch, tmp_path):
    """Windows can't replace a folder with a mapped file in it, as `add` and `drop` must."""
    monkeypatch.setattr("conceptlayers.backbones.loading._WINDOWS", True)
    folder = shutil.copytree(ROOT / "tests/formats" / name / "model", tmp_path / "model")
    model = conceptlayers.ConceptModel.from_pretrained(folder, device="cpu")
    assert str(folder) not in Path("/proc/self/maps").read_text()
    model.save_pretrained(folder)
