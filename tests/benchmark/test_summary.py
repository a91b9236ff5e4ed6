"""What the table after a run says beside a figure."""

from scipy import stats
from synthetic_runs import make_run

from rejoinder.cli.summary import summary
from rejoinder.engine.selection import select
from rejoinder.leaderboard import read_run

HEAD = "data: s.csv\nitem: id\ncontext: 'Turn {{id}}'\nscore: total\n"


def summarized(folder, keys, kind="causal"):
    rows = (f"{n},{'yeah' if n % 2 else n},{n % 5} {n % 5} {n % 4}\n" for n in range(40))
    (folder / "s.csv").write_text("id,reply,rated\n" + "".join(rows))
    (folder / "t.yaml").write_text(HEAD + keys)
    run = read_run(make_run(folder / "run", tasks=[folder / "t.yaml"], kind=kind, skill=0))
    return run, summary(run.result, select([folder / "t.yaml"]), every_metric=False).splitlines()


def test_an_effect_has_its_p(tmp_path):
    run, lines = summarized(tmp_path, "response: '{{v}}'\nconditions: {v: [a, b]}\nmetrics: {m: {mean: a - b}}")
    scores = [line["score"] for line in run.lines["t"]]
    assert lines[1].split()[3:6] == ["95%", "interval", "p"]
    assert lines[3].split()[5] == f"{stats.ttest_rel(scores[::2], scores[1::2]).pvalue:.3f}"


def test_the_ceiling_is_named(tmp_path):
    keys = "response: '{{reply}}'\nratings: {columns: rated, separator: ' '}\n"
    run, lines = summarized(tmp_path, keys + "metrics: {m: {compute: spearman, human: c}, c: {compute: ceiling}}")
    assert f"noise ceiling {run.result.tasks['t'].metrics['c'].value:.3f}" in lines[3]


def test_a_pair_scorer_is_shown_what_needs_no_context(tmp_path):
    run, lines = summarized(tmp_path, "response: '{{reply}}'\nnegatives: {sample: 3}\nmetrics: {m: {top: 1}}", "pair")
    assert lines[1].split()[-1] == "Blind" and " p " not in lines[1]
    assert lines[3].split()[-1] == f"{run.result.tasks['t'].metrics['m'].blind:.3f}"
    assert [line for line in lines[4:] if "Blind" in line] == [
        "Blind is the figure of a scorer that reads no context, and knows only how each reply fares in other items."
    ]
