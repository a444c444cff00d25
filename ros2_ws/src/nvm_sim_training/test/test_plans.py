import json
import shutil
from statistics import mean, stdev

import pytest

from nvm_perception.errors import InputError
from nvm_sim_training.commands.compare import Compare
from nvm_sim_training.formats.checkpoint import load_checkpoint
from nvm_sim_training.plans import comparison
from nvm_sim_training.plans.plan import PLANS, read_plan

# So limp a robot falls at once, which keeps the scoring short.
LIMP = "robots: 8, hidden: [4], drive: {kp: 2}, variants: 1, terrains: {others: 0, flat: 1}"
HEAD = "episodes: 1\nterrains: [stages]\n"


@pytest.fixture
def compare(tmp_path):
    def run(text, **flags):
        (tmp_path / "plan.yaml").write_text(text)
        return Compare(plan=str(tmp_path / "plan.yaml"), out=tmp_path / "out", **flags).run()

    return run


@pytest.mark.parametrize("name", PLANS)
def test_a_dry_run_checks_a_shipped_plan_and_gives_its_cost(tmp_path, name):
    command = Compare(plan=name, out=tmp_path / "out", dry_run=True)
    result = command.run()
    assert list(result["left"]) == list(read_plan(name).runs)
    assert all(run["cpu_seconds"] > run["steps"] / 1e5 > 1 for run in result["left"].values())
    assert "core-" in command.describe(result)
    assert not (tmp_path / "out").exists()


def test_a_time_limit_ends_a_plan_that_can_then_go_on(compare):
    plan = f"{HEAD}runs: {{a: {{config: {{{LIMP}, steps: 9000000}}}}, b: {{}}}}"
    assert compare(plan, minutes=0.001, workers=1) == {"runs": {}, "unfinished": ["a", "b"]}
    assert 0 < compare(plan, dry_run=True)["left"]["a"]["steps"] < 9000000


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("b: {memroy: field}", r"unknown key runs.b.memroy \(valid: memory"),
        ("b: {start: a, config: {steps: 999000000, hidden: [8]}}", "run b: `hidden` cannot change"),
        ("b: {start: a}", "run b: give it `more_steps`"),
        ("b: {more_steps: 5}", "goes with a `start`"),
        ("b: {config: {courses: nowhere}}", "run b: .*nowhere"),
        ("b: {config: {clips: nowhere}}", "run b: .*nowhere"),
        ("b: {config: {robots: 1, ppo: {rollout_steps: 2}}}", "run b: .*6 minibatches"),
        ("b: {teacher: a}", "needs a `memory`"),
        ("b: {memory: field, teacher: b}", "no teacher named 'b'"),
        ("b: {preset: paper}\n  c: {memory: field, teacher: b}", "run c: .*`paper` teacher"),
        ("b: {config: {seed: 3}}\nseeds: 2", "drop one"),
        ("b: {}\nseeds: [1, 1]", "different seeds"),
        ("b: {}\nterrains: [stone]", "some of .*stones"),
    ],
)
def test_a_fault_in_a_later_run_is_told_before_any_trains(compare, tmp_path, rest, cause):
    with pytest.raises(InputError, match=cause):
        compare(f"runs:\n  a: {{}}\n  {rest}")
    assert not (tmp_path / "out").exists()


def test_a_run_is_not_trained_on_an_unfinished_one(compare):
    with pytest.raises(InputError, match="b needs a"):
        compare("runs: {a: {}, b: {memory: field, teacher: a}}", only=("b",))


@pytest.mark.slow
def test_the_table_follows_its_plan(compare, tmp_path, monkeypatch):
    def plan(entropy=0.004, head=HEAD):
        one = f"one: {{config: {{{LIMP}, steps: 192, ppo: {{entropy: {entropy}}}}}}}"
        return f"{head}runs:\n  {one}\n  two: {{start: one, more_steps: 192}}"

    out = tmp_path / "out"
    assert compare(plan(), only=("one",))["unfinished"] == ["two"]
    both = compare(plan(), only=("two",))
    assert [run["steps"] for run in both["runs"].values()] == [192, 384]
    assert "| one |" in (out / "table.md").read_text()

    with monkeypatch.context() as patch:
        patch.delattr(comparison, "train")
        patch.delattr(comparison, "evaluate")
        assert compare(plan()) == both

    shutil.copy(out / "one" / "checkpoint.pt", tmp_path / "before.pt")
    changed = compare(plan(entropy=0.1), only=("one",))
    assert (list(changed["runs"]), changed["unfinished"]) == (["one"], ["two"])
    assert load_checkpoint(out / "one", None).config.ppo.entropy == 0.1
    assert (out / "one.old-1/checkpoint.pt").read_bytes() == (tmp_path / "before.pt").read_bytes()

    seeded = compare(plan(0.1, HEAD + "seeds: [0, 7]\n"), only=("one",))["runs"]["one"]
    assert load_checkpoint(out / "one.seed-7", None).config.seed == 7
    files = [out / name / "scores.json" for name in ("one", "one.seed-7")]
    rates = [json.loads(file.read_text())["terrains"]["stages"]["traversing"] for file in files]
    assert f"{round(mean(rates), 1)} ± {stdev(rates):.1f} /" in (out / "table.md").read_text()
    assert list(seeded["seeds"]) == ["0", "7"]


def test_seeds_give_a_mean_and_a_spread():
    def figures(rate):
        scores = {"stones": {"traversing": rate, "success": rate / 2}}
        return {"steps": 10, "cpu_seconds": rate, "episodes": 4, "terrains": scores}

    merged = comparison.over_seeds({0: figures(40), 1: figures(60), 2: figures(80)})
    table = Compare(plan="any").describe({"runs": {"mine": merged}})
    assert "| mine | 3 | 0.00 M | 1 | 60.0 ± 20.0 / 30.0 ± 10.0 |" in table
