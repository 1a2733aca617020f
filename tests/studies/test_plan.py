"""Config checks, and which jobs a change reaches. No job runs here."""

import re
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from samples import ROOT

from conceptlayers.bottleneck.settings import RECIPES, default_schedule
from conceptlayers.errors import InputError
from conceptlayers.studies.composing import load_config
from conceptlayers.studies.engine.store import Job
from conceptlayers.studies.engine.sweeps import expand, split_overrides
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.shared.sources import DEMO
from conceptlayers.tagging.nli import DEFAULT_JUDGE
from conceptlayers.tagging.protocols import DEFAULT_ENCODER

pytestmark = pytest.mark.usefixtures("no_data_folder")


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    results = tmp_path_factory.mktemp("results")
    every_study = f"studies=[{','.join(study.name for study in STUDIES)}]"
    return lambda text="": Pipeline(
        ROOT / "conf", results, {"overrides": f"experiment=demo {every_study} {text}"}
    )


def new_jobs(before, after):
    return [job for key, job in after.jobs.items() if key not in before.jobs]


def test_the_paper_experiment_is_the_published_set_up():
    config = load_config(ROOT / "conf", ["experiment=paper"])
    schedule = config.weld["paper"].schedule
    assert (schedule.epochs, schedule.tokens, schedule.batch_texts) == (15, None, 32)
    assert (schedule.learning_rate, schedule.warmup_steps) == (3e-5, 500)
    assert config.data.train_rows is config.data.general.rows is None


@pytest.mark.parametrize("file", sorted(ROOT.glob("conf/*/*.yaml")), ids=lambda file: file.stem)
def test_every_config_composes(file):
    group = file.parent.name
    choice = f"[{file.stem}]" if group in {"data", "recipe"} else file.stem
    assert load_config(ROOT / "conf", [f"{group}={choice}"]).concepts.count == 100


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("concepts.cout=5", "Unknown key 'concepts.cout'. Did you mean 'concepts.count'"),
        ("+concepts.cout=5", "concepts.cout=5: Extra inputs"),
        ("+weld.tuned.schedule.token=5", "weld.tuned.schedule.token=5"),
        ("concepts.count=many", "concepts.count=many: Input should be a valid integer"),
        ("concepts.count=0", "greater than 0"),
        ("data.train_rows=0", "data.train_rows=0: must be a whole number greater than 0, auto or"),
        ("concepts.count=5000", r"concepts.count=5000, but the ontology has only \d+ candidates"),
        ("concepts.count=5000 recipe=[tuned]", "general candidates"),
        ("concepts.count=400 recipe=[tuned]", "more than the model's width, 384"),
        ("cuts.single=6", "cuts.single=6 is out of range: the model has 6 blocks"),
        ("cuts.single=0", "out of range"),
        ("cuts.double=[5, 4]", "two rising cuts"),
        ("weld.tuned.schedule.tokens=0", "tokens must be at least 1"),
        ("head=linear", "no conf/head/linear.yaml. Choose from: mlp"),
        ("controls.no_weld=[tunde]", "'tunde'"),
        ("meaning.table_4.factors=[2]", "less than 1"),
        ("data.general=null", "task-agnostic model needs data.general"),
        ("experiment=own", "data.tasks.own.path=tickets.csv"),
        ("meaning.dataset=yelp", "choose from ag_news, dbpedia_14, own, yelp"),
        ("data.root=somewhere", "data.source is demo"),
        ("run.name=../x", "run.name=../x"),
        ("run.name=Store", "reserved"),
        ("data.source=folder data.root=/no/such", "no such folder"),
        ("ontology.path=/no/such.tsv", "no such file"),
        ("concepts.count=5 recipe=[tuned]", "no room for price"),
        ("concepts.count=50,0", "greater than 0"),
        ("+data=a +data=b", "given twice"),
        ("run.name=a,b", "one run.name"),
        ("seed=range(0,100000000)", "more than 200 points"),
        ("seed=range(3,3)", "no values"),
        ("head.dropout=interval(0,1)", "list the values"),
        ("reading.sets.mams.measures=[topics]", "reading.sets.mams"),
        ("meaning.path=/no/such.xml", "no such file"),
        ("counterfactuals.unrelated=food", "one of the aspects"),
        ("counterfactuals.encoder.dataset=yelp", "choose from ag_news, dbpedia_14, own, yelp"),
        ("counterfactuals.encoder.dataset=null counterfactuals.bios=null", "nothing to measure"),
        ("steering.focus=news", "choose from ag_news, dbpedia_14, own, yelp"),
        ("steering.scorer.name=distilbert/distilgpt2", "must be another model"),
        ("fill_mask.paraphrases=genrate", "shipped, generate, none or a file"),
        ("double_tasks=[ag_new]", "double_tasks names 'ag_new'"),
        ("fill_mask.ratings=[/no/such.csv]", "no file /no/such.csv"),
        ("seed", "Can't apply the overrides"),
    ],
)
def test_a_mistake_gets_one_clear_line(plan, override, message):
    with pytest.raises(InputError, match=message) as error:
        plan(override)
    assert "\n" not in str(error.value)


def test_a_setting_outside_overrides_is_refused(tmp_path):
    with pytest.raises(InputError, match='overrides="seed=1"'):
        Pipeline(ROOT / "conf", tmp_path, {"seed": 1})


TABLES = {"layer_tables", "meaning_tables", "fill_mask_tables", "results", "report", "track"}
TABLES |= {"steering_tables", "counterfactual_tables"}


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("run.name=other", {}),
        ("compute.threads=2 compute.device=cpu compute.checkpoint_seconds=1", {}),
        ("tracking.models=true", {}),
        ("compute.cache_gigabytes=0", {"states": 5}),
        ("fill_mask.tuned.distance=0.3", {"complete": 1, "judge": 1, "rating_sheet": 1}),
        # The layers study's 45 classifiers, and one for each recipe with the aspects.
        (
            "head.hidden=64",
            {"heads": 47, "evaluate": 45, "attribute": 6, "erase": 2, "intervene": 2}
            | {"erase_attached": 1, "intervene_sentences": 2},
        ),
        ("meaning.erasure.factors=[0.1]", {"erase": 2}),
        ("counterfactuals.aspects.food.keywords=[soup]", {"remove_aspects": 1}),
        ("counterfactuals.bottleneck.weld_tokens=99", {"weld_aspects": 1}),
        ("steering.samples=4", {"steer_towards": 1, "judge_samples": 1}),
        ("steering.logistic_c=1", {"judge_samples": 1}),
        ("scopes=[agnostic]", {}),
        ("reading.answers=5", {"find_mentions": 2, "reading_tables": 1}),
        # Four contexts of three welds, of which the last has its own search; and the controls.
        (
            "studies=[layers] weld.paper.schedule.tokens=99",
            {"weld": 15, "search": 4, "insertion": 4, "encode": 15, "heads": 15, "evaluate": 18},
        ),
        # Only double models: 2 recipes, 4 contexts and 2 layers.
        (
            "cuts.double=[3,5]",
            {"states": 5, "search": 16, "insertion": 16, "weld": 16}
            | {"encode": 12, "heads": 12, "evaluate": 12},
        ),
    ],
)
def test_a_key_reaches_exactly_the_jobs_that_depend_on_it(plan, override, expected):
    stages = Counter(job.stage for job in new_jobs(plan(), plan(override)))
    assert stages["results"] == 1
    assert {stage: n for stage, n in stages.items() if stage not in TABLES} == expected


def test_a_sweep_is_the_union_of_its_points(plan):
    counts = (25, 50, 100)
    sweep = plan("studies=[layers] concepts.count=25,50,100")
    points = [plan(f"studies=[layers] concepts.count={count}") for count in counts]
    own = {"sweep", "report", "track"}
    expected = {key for point in points for key, job in point.jobs.items() if job.stage not in own}
    assert {key for key, job in sweep.jobs.items() if job.stage not in own} == expected
    stages = Counter(job.stage for job in sweep.jobs.values())
    assert (stages["data"], stages["states"], stages["weld"]) == (4, 4, 3 * 33)


@pytest.mark.parametrize(
    ("text", "swept"),
    [
        ("seed=range(1, 3)", [{"seed": "1"}, {"seed": "2"}]),
        ("seed=1, 2, 1 head.seeds=2", [{"seed": "1"}, {"seed": "2"}]),
        ("recipe=[paper],[tuned]", [{"recipe": "[paper]"}, {"recipe": "[tuned]"}]),
        ("cuts.double=null,[3,5]", [{"cuts.double": "null"}, {"cuts.double": "[3,5]"}]),
        (
            "seed=1,2 weld=demo,laptop",
            [{"seed": s, "weld": w} for s in "12" for w in ("demo", "laptop")],
        ),
        ("sweep=cut", [{"cuts.single": cut} for cut in "12345"]),
        ("sweep=cut cuts.single=3", [{}]),
        ("sweep=cut ++cuts.single=3", [{}]),
    ],
)
def test_hydras_sweep_syntax(text, swept):
    points = expand(split_overrides(text), lambda given: load_config(ROOT / "conf", given).grid)
    assert [point.swept for point in points] == swept
    configs = [load_config(ROOT / "conf", point.overrides).model_dump_json() for point in points]
    assert len(set(configs)) == len(swept)


def on_demo_data(tmp_path, overrides=""):
    """The default experiment, on the demo's files."""
    overrides = f"data.root={DEMO} ontology.source=demo studies=[layers,meaning] {overrides}"
    return Pipeline(ROOT / "conf", tmp_path, {"overrides": overrides})


def long_welds(pipeline):
    published = load_config(ROOT / "conf", ["experiment=paper"]).weld["paper"].schedule
    welds = (job for job in pipeline.jobs.values() if job.stage == "weld")
    return {job.label for job in welds if job.arguments["schedule"] == published}


def test_the_default_run_welds_the_papers_eight_models_as_published_and_says_how_long(tmp_path):
    assert load_config(ROOT / "conf").studies == ["layers", "meaning", "fill_mask"]
    pipeline = on_demo_data(tmp_path)
    contexts = ("wikitext", "ag_news", "yelp_polarity", "dbpedia_14")
    eight = {f"paper {name} {layers}" for name in contexts for layers in ("single", "double")}
    assert eight | {"paper ag_news single random"} <= long_welds(pipeline)
    assert {label.replace(" ", "-") for label in eight} <= set(pipeline.models)
    (notice,) = pipeline.notices(cores=2)
    assert re.search(r"about [\d.]+ hours on 2 CPU cores.*weld=short", notice, re.DOTALL)


@pytest.mark.parametrize(
    "override", ["weld=short", "sweep=concepts", "sweep=cut recipe=[paper]", "sweep=weld"]
)
def test_short_welds_are_one_override_away(tmp_path, override):
    pipeline = on_demo_data(tmp_path, override)
    assert not long_welds(pipeline)
    assert pipeline.notices(cores=2) == []


def test_the_published_sweep_shares_the_default_runs_welds(tmp_path):
    sweep = on_demo_data(tmp_path, "sweep=published")
    assert sweep.is_sweep
    assert len(long_welds(sweep)) == 5
    assert "weld" not in {job.stage for job in new_jobs(on_demo_data(tmp_path), sweep)}


def test_both_recipes_get_the_same_edits(plan):
    jobs = [job for job in plan().jobs.values() if job.stage.startswith("intervene")]
    edits = {(*job.arguments["concepts"], *job.arguments["factors"]) for job in jobs}
    assert (len(jobs), edits) == (4, {("Economy", "price", 0, 0.5, 0.9)})


def test_the_readers_models_are_the_librarys_and_are_pinned(plan):
    reader = load_config(ROOT / "conf").reader
    assert (reader.encoder.name, reader.nli.name) == (DEFAULT_ENCODER, DEFAULT_JUDGE)
    jobs = [job for job in plan().jobs.values() if job.stage == "attach_classes"]
    assert {job.arguments["reader"].label for job in jobs} == {DEFAULT_ENCODER}


def test_a_sweep_of_the_cut_runs_the_original_once(plan):
    states = [
        job
        for job in plan("sweep=cut studies=[layers,meaning]").jobs.values()
        if job.stage == "states"
    ]
    assert sorted(job.label for job in states) == ["ag_news", "wikitext"]


def test_data_is_known_by_its_content_and_not_its_place(plan, tmp_path):
    root = shutil.copytree(DEMO, tmp_path / "my data")
    folder = f"data.source=folder data.root='{root}' ontology.source=demo studies=[layers]"
    assert {job.stage for job in new_jobs(plan(), plan(folder))} <= TABLES
    with (root / "ag_news" / "train.tsv").open("a") as file:
        file.write("1\tOne more match report.\n")
    changed = [job for job in new_jobs(plan(), plan(folder)) if job.label != "demo"]
    assert {"data", "search", "weld", "heads"} <= {job.stage for job in changed}
    assert all("ag_news" in job.label for job in changed)


def test_the_order_of_a_mapping_is_part_of_a_key():
    first, second = ({"keywords": dict.fromkeys(names, 1)} for names in ("ab", "ba"))
    assert Job("erase", "", first).key != Job("erase", "", second).key


def test_agnostic_models_need_no_task_specific_weld(plan):
    jobs = plan("studies=[layers] scopes=[agnostic]").jobs.values()
    assert all("wikitext" in job.label for job in jobs if job.stage == "weld")


def test_the_librarys_recipes_have_the_workflows_settings():
    config = load_config(ROOT / "conf", ["weld=short"])
    assert default_schedule("tuned", 800_000) == config.weld["tuned"].schedule
    assert replace(default_schedule("paper", 200_000), epochs=None) == config.weld["paper"].schedule
    for name, recipe in RECIPES.items():
        assert vars(recipe) == dict(config.recipe[name])
