"""The commands that call a running service."""

import csv
import io
import json

from click.testing import CliRunner

from isopleth.cli import main


def test_a_model_is_named_refitted_switched_and_asked(live, client, two_blobs, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, [*map(str, arguments), "--url", live.url])

    def newest():
        return json.loads(run("models", "--algorithm=kmedoids", "--order=newest", "--limit=1").stdout)

    first = client.fit(client.upload(two_blobs, name="for the shell"), "kmedoids", n_clusters=2)
    assert json.loads(run("datasets", "--name=for the shell").stdout)["id"] == first["dataset"]
    assert newest()["id"] == first.id
    run("aliases", "set", "shell", first.id, "--name", "0=near", "--name", "1=x=9")
    two_blobs[30:].to_csv(file := tmp_path / "later.csv")
    run("cluster", file, "--algorithm=kmedoids", "--n-clusters=2", "--align-with=@shell", "--keep")
    run("aliases", "set", "shell", later := newest()["id"])
    rows = list(csv.DictReader(io.StringIO(run("predict", "@shell", file).stdout)))
    assert [(row["name"], row["model"]) for row in rows] == [("near", later)] * 10 + [("x=9", later)] * 20
    assert later in run("aliases", "list").stdout
    assert client.alias("shell").cluster_names == {0: "near", 1: "x=9"}

    assert run("aliases", "set", "shell", later, "--name", "near").exit_code == 2
    assert run("aliases", "delete", "shell").exit_code == 0
    refused = run("predict", "@shell", file)
    assert (refused.exit_code, "no alias 'shell'" in refused.stderr) == (1, True)


def test_a_missing_key_is_asked_for_by_its_variable(launch, tmp_path):
    url = launch("serve", api_keys="key", api_processes=1, data_dir=tmp_path).ready().url
    refused = CliRunner().invoke(main, ["models", "--url", url], env={"ISOPLETH_API_KEY": None})
    assert (refused.exit_code, refused.stderr) == (1, "Error: Set ISOPLETH_API_KEY to a valid key.\n")
