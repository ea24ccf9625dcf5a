"""isopleth cluster, dedup and outliers."""

import io
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest
from click.testing import CliRunner

from isopleth.cli import main
from tests.support.lookalikes import unlike_sources

LABELS = [0] * 40 + [1] * 20


@pytest.fixture
def path(two_blobs, tmp_path):
    two_blobs.to_csv(tmp_path / "blobs.csv")
    return tmp_path / "blobs.csv"


@pytest.fixture(params=["in process", "on a service"])
def where(request):
    return [] if request.param == "in process" else ["--url", request.getfixturevalue("live").url]


def invoke(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def output(*arguments, **options):
    result = invoke(*arguments, **options)
    assert (result.exit_code, result.stderr) == (0, "")
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.mark.parametrize(
    "options",
    [
        "--min-cluster-size 15",
        "-a dbscan --eps 2 --distance euclidean",
        "--cut radius --eps .2e1 --fields X",
        "-a kmeans --n-clusters 2 --ignore y",
        "-a agglomerative --cut count --k 2",
        '--eps 2 --distance [{"fields":["x","y"],"metric":"manhattan"}]',
    ],
)
def test_cluster(path, two_blobs, where, options):
    labels = output("cluster", path, *options.split(), *where)
    assert (labels["id"].tolist(), labels["label"].tolist()) == (two_blobs.index.tolist(), LABELS)


def test_outliers_with_their_records(path, where):
    body = path.read_text() + "far,500,-500\n"
    worst = output("outliers", "-", "--with-records", *where, input=body).iloc[0]
    assert worst[["id", "is_outlier", "x"]].tolist() == ["far", True, 500]


def test_groups_are_records(tmp_path, where):
    rows = [f"g{group},{step},{group // 6 * 50 + group / 10}" for group in range(10) for step in range(3)]
    (tmp_path / "in.csv").write_text("\n".join(["g,t,v", *rows]))
    options = ["--group-by", "g", "--order-by", "t", "-a", "agglomerative", "--n-clusters", 2]
    labels = output("cluster", tmp_path / "in.csv", *options, *where)
    assert dict(labels[["id", "label"]].to_numpy()) == {f"g{group}": group // 6 for group in range(10)}


def test_the_name_of_the_output_gives_its_format(path, tmp_path):
    assert invoke("cluster", path, "--eps", 2, "-o", tmp_path / "out.parquet").stdout == ""
    assert pd.read_parquet(tmp_path / "out.parquet")["label"].tolist() == LABELS


def test_the_service_is_left_as_it_was(path, live, client):
    before = len(client.datasets()), len(client.models())
    output("cluster", path, "--url", live.url)
    assert invoke("cluster", path, "--url", live.url, "--cut", "count", "--k", 999).exit_code == 1
    assert (len(client.datasets()), len(client.models())) == before
    kept = invoke("cluster", path, "--url", live.url, "--keep").stderr.split()[-1]
    assert client.model(kept).status == "succeeded"


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ("--min-clster-size 4", 2, "--min-cluster-size"),
        ("--plot a.gif", 2, ".svg"),
        ("-o {path}.xlsx", 2, "cannot be written"),
        ("--distance [oops", 2, "JSON"),
        ("-o {path}", 2, "is the input"),
        ("--min-samples many", 1, "min_samples must be"),
        ("--ignore xx", 1, "Did you mean 'x'"),
        ("--n-clusters 2", 1, "For n_clusters, choose an algorithm from: agglomerative,"),
        ("-a dbscn", 1, "Did you mean 'dbscan'"),
    ],
)
def test_mistakes(path, options, code, words):
    result = invoke("cluster", path, *options.format(path=path).split())
    assert (result.exit_code, result.stdout) == (code, "")
    assert words in result.stderr


def test_advice_names_the_commands_own_options():
    assert "--header false" in invoke("cluster", "-", input="1,2\n3,4\n").stderr


def test_help_loads_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "isopleth", "cluster", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--algorithm" in run.stdout
    assert not {"numpy", "pyarrow", "flask", "rich"} & {line.split()[-1] for line in run.stderr.splitlines()}
    assert "--min-samples" in invoke("cluster", "--help-all").stdout


def test_the_service_starts_without_the_large_libraries():
    script = "from isopleth.cli.arrow import *; start_without_pandas(); import isopleth.service.server"
    command = [sys.executable, "-X", "importtime", "-c", script]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "flask" in imported
    assert not {"pandas.core", "sklearn", "scipy"} & set(imported)


def test_a_local_job_loads_nothing_that_it_does_not_need(path):
    command = [sys.executable, "-X", "importtime", "-m", "isopleth", "cluster", path]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert not {"pandas.core", "sklearn", "scipy", "urllib3", "sqlalchemy"} & set(imported)


def test_a_terminal_sees_progress_while_the_pipe_gets_csv(path):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "isopleth", "cluster", path, "--eps", "2"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        assert pd.read_csv(process.stdout)["label"].tolist() == LABELS
    assert b"Fitting" in shown
    assert b"60 records, 2 groups" in shown


def test_dedup(where):
    people = [
        "Ada Lovelace,ada@example.org,1",
        "Charles Babbage,cb@example.com,2",
        "ADA LOVELACE,ada@example.org,3",
    ]
    body = "\n".join(["name,email,visits", *people])
    options = ["--fields", "name,email", "--threshold", 0.6]
    assert output("dedup", "-", *options, *where, input=body)["label"].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ("cluster --plot-kind tree", "tree.svg", b"<?xml"),
        ("cluster --cut count --k 2", "dots.png", b"\x89PNG"),
        ("outliers", "dots.png", b"\x89PNG"),
        ("dedup", "dots.png", b"\x89PNG"),
    ],
)
def test_a_plot_is_written_beside_the_result(path, where, tmp_path, command, name, start):
    assert len(output(*command.split(), path, "--plot", tmp_path / name, *where)) == 60
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_word_among_numbers_stops_only_a_job_that_needs_them(path, where):
    path.write_text(path.read_text() + "odd,1.5,about 2\n")
    result = invoke("cluster", path, *where)
    assert result.exit_code == 1
    assert "Row 61, field 'y'" in result.stderr and "--types y:text" in result.stderr
    for command in ("dedup", "cluster --ignore y", "cluster --types y:text"):
        assert len(output(*command.split(), path, *where)) == 61


def test_weights_stay_when_the_fields_are_chosen(two_blobs, tmp_path, where):
    two_blobs.assign(visits=[1] * 40 + [3] * 20).to_csv(tmp_path / "visits.csv")
    options = ["-a", "dbscan", "--eps", "2", "--fields", "x,y", "--weight-field", "visits"]
    assert output("cluster", tmp_path / "visits.csv", *options, *where).label.tolist() == [1] * 40 + [0] * 20


@pytest.fixture
def lists(tmp_path):
    """The same people in two files, with other columns and ids, and in opposite orders."""
    frame = unlike_sources(60)[0].to_pandas()
    crm, shop = (part.drop(columns="source").dropna(axis=1) for _, part in frame.groupby("source"))
    crm.assign(id=[f"c{row}" for row in range(60)]).to_csv(tmp_path / "crm.csv", index=False)
    shop.assign(ID=range(60))[::-1].to_parquet(tmp_path / "shop.parquet", index=False)
    return tmp_path / "crm.csv", tmp_path / "shop.parquet"


def test_two_files_are_linked_and_keep_their_ids(lists, where, tmp_path):
    found = output("dedup", *lists, "--with-records", *where)
    assert list(found)[:6] == ["source", "id", "label", "probability", "match", "first"]
    assert found["source"].tolist() == ["crm"] * 60 + ["shop"] * 60
    assert found["match"].tolist() == [*map(str, range(60)), *(f"c{row}" for row in range(59, -1, -1))]
    (tmp_path / "answers.csv").write_text("a,b,same\ncrm:c0,shop:0,no\n")
    merged = output("dedup", *lists, "--merged", "--within", "--decisions", tmp_path / "answers.csv", *where)
    assert merged["size"].tolist() == [2] * 59 + [1, 1]
    assert '["crm:c1","shop:1"]' in merged["members"].tolist()


def test_the_clean_table_follows_rules_and_keeps_values_as_sent(where):
    file = 'id,name,vat,seen,size\n1,Acme Ltd,GB1,28/01/2020,"$1,200.50"\n'
    file += "2,Zenith,gb 1,01/03/2020,\n3,Acme Ltd,GB2,,$3\n"
    rules = ["--match-on", "vat", "--match-on", "name", "--must-agree", "vat"]
    result = invoke("dedup", "-", "--merged", "--newest", "seen", *rules, *where, input=file)
    assert result.stdout.splitlines() == [
        "entity,size,members,name,vat,seen,size_",
        '0,2,"[1,2]",Zenith,gb 1,01/03/2020,"$1,200.50"',
        "1,1,[3],Acme Ltd,GB2,,$3",
    ]


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ("--newest city", 2, "needs --merged"),
        ("--merged --newest city", 1, "numbers or times"),
        ("--within", 2, "two files"),
        ("--match-on cty", 1, "Did you mean 'city'"),
    ],
)
def test_bad_dedup_options_are_named(lists, options, code, words):
    result = invoke("dedup", lists[0], *options.split())
    assert (result.exit_code, words in result.stderr) == (code, True)


def test_each_file_has_its_own_name_and_id_column(tmp_path):
    files = [tmp_path / name for name in ("crm.2023.csv", "crm.2024.csv", "ids.csv", "answers.csv")]
    files[0].write_text("customer,name,joined\n007,Ana Pérez,14/06/2020\n008,Tom Okafor,15/06/2020\n")
    files[1].write_text("ref,Name,joined\n5,Ana Perez,2020-06-14\n")
    files[2].write_text("id\n1\n")
    files[3].write_text("a,b,same\n0,1,no\n")
    both = ["dedup", *files[:2], "--id-field", "customer,ref"]
    rows = [line.split(",") for line in invoke(*both, "--with-records").stdout.splitlines()]
    assert rows[1][:2] + rows[1][4:] == ["crm.2023", "007", "5", "Ana Pérez", "14/06/2020"]
    assert list(output(*both, "--merged")) == ["entity", "size", "members", "name", "joined"]
    assert "crm.2024.csv: Unknown column" in invoke(*both[:-1], "customer").stderr
    assert "'ids' has nothing but ids" in invoke("dedup", files[0], files[2]).stderr
    assert "is the input" in invoke("dedup", files[0], "--decisions", files[3], "-o", files[3]).stderr


def test_records_are_written_back_as_they_were_sent():
    body = 'id,name,joined,paid\n1,Ana,14/06/2020,"$1,200.50"\n2,Tom,15/06/2020,$3.00\n'
    written = output("dedup", "-", "--with-records", input=body)
    assert written[["joined", "paid"]].values.tolist() == [
        ["14/06/2020", "$1,200.50"],
        ["15/06/2020", "$3.00"],
    ]
