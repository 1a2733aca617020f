"""What a job's key covers, and how a stage is found."""

from importlib.metadata import version

import pytest

import conceptlayers
from conceptlayers.errors import InputError
from conceptlayers.studies.engine import store
from conceptlayers.studies.engine.code import SOURCE, code_digests, reachable_code
from conceptlayers.studies.engine.stages import stage_module, stages_in
from conceptlayers.studies.engine.store import Job

HELPER = "def f(): return 1"
GETATTR = "def __getattr__(name): return getattr(import_module(HOMES[name]), name)"


def write(folder, files):
    for name, code in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(code)
    return folder


def digest(folder, stage, init="", helper=HELPER, other=""):
    files = {
        "pkg/__init__.py": init,
        "pkg/helper.py": helper,
        "pkg/other.py": other,
        "pkg/stages/__init__.py": "",
        "pkg/stages/stage.py": stage,
    }
    return code_digests("pkg.stages.stage", write(folder, files))


@pytest.mark.parametrize(
    ("stage", "init"),
    [
        ("from pkg.helper import f", ""),
        ("import pkg.helper", ""),
        ("def run():\n    from pkg import helper", "from pkg.other import g"),
        ("from ..helper import f", ""),
        ("from .. import helper", ""),
        ("from pkg import f", "from pkg.helper import f\nfrom pkg.other import g"),
        ("from .. import h", "from .helper import f as h\nfrom .other import g"),
        ("from pkg import f", "from .helper import *"),
        ("import pkg", "from .helper import f"),
        ("from pkg import h", "from .helper import f\ndef h(): return f()"),
        (
            "from pkg import f",
            f"if TYPE_CHECKING:\n    from .helper import f\n    from .other import g\n{GETATTR}",
        ),
    ],
)
def test_a_digest_follows_an_import_to_its_home_and_no_further(tmp_path, stage, init):
    first = digest(tmp_path / "a", stage, init)
    assert digest(tmp_path / "b", stage, init, helper="def f(): return 2") != first
    commented = 'def f():\n    """Why."""\n    return 1  # one'
    assert digest(tmp_path / "c", stage, init, helper=commented, other="x = 2") == first


@pytest.mark.parametrize(
    ("code", "is_message"),
    [
        ("def f(x): raise InputError(f'TEXT {x}')", True),
        ("def f(x): return InputError('TEXT')", True),
        ("def f(x): raise refusal(x, 'TEXT')", True),
        ("def f(x): logger.warning('TEXT %d', x)", True),
        ("def f(x): assert x, 'TEXT'", True),
        ("def f(x): return progress(x, 'TEXT')", True),
        ("_WHY = 'TEXT'\ndef f(x): raise InputError(_WHY)", True),
        ("def f(x):\n    why = 'TEXT'\n    print(why)", True),
        ("WHY = 'TEXT'\ndef f(x): raise InputError(WHY)", False),
        ("def f(x):\n    prompt = 'TEXT'\n    print(prompt)\n    return prompt", False),
        ("def f(x): print('TEXT', file=x)", False),
        ("def f(x): return progress(x['TEXT'], 'reading')", False),
        ("def f(x):\n    if x == 'TEXT': raise InputError('no')", False),
    ],
)
def test_only_the_wording_of_a_message_is_left_out(tmp_path, code, is_message):
    first, second = (digest(tmp_path / text, code.replace("TEXT", text)) for text in ("a", "b"))
    assert (first == second) == is_message


def test_no_stage_of_the_papers_studies_runs_the_attached_models_code():
    papers = [
        stage for name in ("shared", "layers", "meaning", "fill_mask") for stage in stages_in(name)
    ]
    reached = {module for stage in papers for module in reachable_code(stage_module(stage))}
    packages = {module.split(".")[1] for module in reached}
    assert "bottleneck" in packages
    assert not packages & {"attachment", "reading", "tagging", "themes"}


def test_a_lazy_name_with_no_declared_home_depends_on_the_whole_package(tmp_path):
    first = digest(tmp_path / "a", "from pkg import f", GETATTR)
    assert digest(tmp_path / "b", "from pkg import f", GETATTR, helper="f = 2") != first


@pytest.mark.parametrize("name", conceptlayers.__all__)
def test_a_public_name_leads_to_the_module_that_defines_it(tmp_path, name):
    (tmp_path / "conceptlayers").symlink_to(SOURCE / "conceptlayers")
    write(tmp_path, {"stage.py": f"from conceptlayers import {name}"})
    reached = set(reachable_code("stage", tmp_path))
    assert getattr(conceptlayers, name).__module__ in reached | {"conceptlayers.errors"}
    assert "conceptlayers.cli" not in reached


@pytest.mark.parametrize("library", ["torch", "transformers"])
def test_a_key_changes_with_a_librarys_version(monkeypatch, library):
    before = Job("weld", "", {}).key
    with monkeypatch.context() as patch:
        patch.setattr(store, "version", lambda name: "0.1" if name == library else version(name))
        store.library_versions.cache_clear()
        upgraded = Job("weld", "", {}).key
    store.library_versions.cache_clear()
    assert upgraded != before == Job("weld", "", {}).key


def test_an_unknown_stage_is_named():
    with pytest.raises(InputError, match="no stage 'wled'"):
        stage_module("wled")


def test_two_stages_of_one_name_are_refused(tmp_path):
    files = {f"conceptlayers/studies/{study}/stages/score.py": "" for study in ("a", "b")}
    with pytest.raises(InputError, match="Both a/ and b/ have a stage 'score'"):
        stage_module("score", write(tmp_path, files))
