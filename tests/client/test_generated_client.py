"""A client that a standard generator makes from openapi.yaml can drive the service."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import yaml

SPECIFICATION = Path(__file__).parents[2] / "openapi.yaml"


def test_a_generated_client_fits_cuts_and_predicts(live, two_blobs, tmp_path, monkeypatch):
    (tmp_path / "settings.yaml").write_text("post_hooks: []")
    options = ["--path", SPECIFICATION, "--meta", "none", "--config", tmp_path / "settings.yaml"]
    generator = [sys.executable, "-m", "openapi_python_client", "generate"]
    subprocess.run(
        [*generator, *options, "--output-path", tmp_path / "generated"], check=True, capture_output=True
    )
    monkeypatch.syspath_prepend(tmp_path)
    paths = yaml.safe_load(SPECIFICATION.read_text())["paths"].values()
    operations = {call["operationId"] for path in paths for call in path.values() if "operationId" in call}
    modules = {
        file.stem: f"generated.api.{file.parent.name}.{file.stem}" for file in tmp_path.glob("*/api/*/*.py")
    }
    assert operations <= modules.keys()
    calls = {name: import_module(modules[name]) for name in operations}
    shapes = import_module("generated.models")

    with import_module("generated").Client(live.url, httpx_args={"trust_env": False}) as client:

        def call(name, *arguments, **keywords):
            return calls[name].sync_detailed(*arguments, client=client, **keywords).parsed

        dataset = call("create_dataset", body=two_blobs.to_numpy().tolist())
        term = shapes.EuclideanTerm(fields=["vector"], metric=shapes.EuclideanTermMetric.EUCLIDEAN, scale=1.0)
        fit = shapes.Fit(
            dataset=dataset.id, params=shapes.HdbscanParams(min_cluster_size=15), distance=[term]
        )
        model = call("create_model", body=fit, prefer="wait=60")
        assert (model.status, model.summary.clusters) == ("succeeded", 2)
        assert [row.label for row in call("get_labels", model.id).items] == [0] * 40 + [1] * 20
        assert [cluster.size for cluster in call("get_clusters", model.id, eps=100).clusters] == [60]
        assert call("get_tree", model.id).nodes[0].size == 60
        assert call("predict", model.id, body=[[9.0, 9.0]]).results[0].label == 1
        assert call("delete_dataset", dataset.id).code == "dataset_in_use"
        call("delete_model", model.id)
        assert call("get_model", model.id).status == 404
