"""Every plot, and the calls with which the explorer draws its own."""

from functools import partial

import isopleth
from benchmarks.clock import Clock
from benchmarks.record_sets import points
from isopleth.algorithms.plots import KINDS, MEDIA_TYPES
from tests.support.service import running_service

EXPLORER = ("sample", "view", "legend?limit=100", "profile?label=0", "members?label=0&limit=50")
# The plots that a density tree lacks.
OF_A_LINKAGE = ("dendrogram", "elbow")


def run(clock: Clock) -> None:
    with running_service() as api:
        for rows, rng in clock.rounds("embedded"):
            dataset = api.upload(points(rows, rng))
            density = api.fit(dataset=dataset, params={"min_samples": 3, "min_cluster_size": 3 + rows // 300})
            linkage = api.fit(dataset=dataset, algorithm="agglomerative", params={"linkage": "single"})
            for model in (density, linkage):
                api.ok("GET", f"/v1/models/{model['id']}/clusters")
            for call in EXPLORER:
                job = f"Explorer: {call.partition('?')[0]}"
                clock.time(job, partial(api.ok, "GET", f"/v1/models/{density['id']}/{call}"))
            for kind in KINDS:
                path = f"/v1/models/{(linkage if kind in OF_A_LINKAGE else density)['id']}/plots"
                for format in MEDIA_TYPES if kind == "scatter" else ["svg"]:
                    clock.time(f"{kind}.{format}", partial(api.ok, "GET", f"{path}/{kind}.{format}"))
    for rows, rng in clock.rounds("estimator"):
        clock.time("scatter, as a figure", isopleth.HDBSCAN().fit(points(rows, rng)).plot)
