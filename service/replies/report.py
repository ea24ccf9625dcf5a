"""A model's report: what its reply shows. Together with the model's arrays, it restores the model."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from isopleth.algorithms.auto.cluster_count import Selection
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.checks import Preview
from isopleth.algorithms.methods.models.model import Diagnostics, Model, Saved
from isopleth.algorithms.methods.registry import method_named
from isopleth.algorithms.quality.alignment import Alignment
from isopleth.service.replies.plain import every_option, plain


def preview_report(preview: Preview) -> Json:
    """What a model shows while it waits for its fit."""
    report = {
        "params": every_option(preview.params),
        "distance": preview.terms,
        "ignored_fields": preview.ignored_fields,
    }
    return report | ({"plan": plain(preview.plan)} if preview.plan else {})


def report_of(model: Model, request: Request, timings: dict[str, float]) -> Json:
    labelling, found = model.labelling(), model.diagnostics
    counts = {"rows": len(labelling.labels), "clusters": len(labelling.sizes), "noise": labelling.noise}
    optional = {
        "reduce": plain(request.reduce),
        "recall": found.plan and found.plan.recall,
        "term_shares": found.term_shares,
        "selection": plain(found.selection),
        "alignment": model.alignment and {"first_new_label": model.alignment.first_new_label},
    }
    return {
        **preview_report(Preview(model.params, model.terms, model.ignored_fields, found.plan)),
        "neighbors": request.neighbors,
        "cut": model.cut.settings(),
        "summary": counts | found.objective,
        "timings": timings,
        **{name: value for name, value in optional.items() if value is not None},
    }


def parts_of(model: Model) -> dict[str, State]:
    if not (alignment := model.alignment):
        return model.parts()
    return model.parts() | {"alignment": {"earlier": alignment.earlier, "shares": alignment.shares}}


def restore_model(
    algorithm: str, report: Json, part: Callable[[str], State], records: Callable[[], pa.Table]
) -> Model:
    method = method_named(algorithm)
    params, cut = method.params(**report["params"]), Cut(**report["cut"])
    summary = report["summary"]
    model = method.restore(Saved(params, cut, summary["rows"], part, records, summary["noise"]))
    if selection := report.get("selection"):
        model = replace(model, diagnostics=Diagnostics(selection=Selection(**selection)))
    if alignment := report.get("alignment"):
        model = replace(
            model, alignment=Alignment(first_new_label=alignment["first_new_label"], **part("alignment"))
        )
    return model
