"""The commands that call a running service: its models, datasets and aliases."""

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from isopleth.cli.connection import connected
from isopleth.cli.file_commands import FORMATS, JsonValue

if TYPE_CHECKING:
    from isopleth.client.resource import Resource

url_option = click.option(
    "--url", metavar="URL", help="The service; else ISOPLETH_URL. The key is in ISOPLETH_API_KEY."
)
cut_option = click.option("--cut", type=JsonValue(), metavar="JSON|@FILE", help='Such as {"k": 5}.')


def _show(resources: Iterable["Resource"]) -> None:
    for resource in resources:
        click.echo(json.dumps(resource.info, ensure_ascii=False))


def _as_cut(given: Any) -> dict[str, Any] | None:
    if given is None or isinstance(given, dict):
        return given
    return {"cut": given}


def _list_options(command: Callable) -> Callable:
    for option in (
        url_option,
        click.option("--limit", type=click.IntRange(1), help="The most to show."),
        click.option("--order", type=click.Choice(["oldest", "newest"]), help="Which come first."),
        click.option("--name", help="Only those with exactly this name."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("--status", help="Such as succeeded.")
@click.option("--algorithm", help="Such as kmedoids.")
@click.option("--dataset", metavar="ID")
@_list_options
def models(url: str | None, **filters: Any) -> None:
    """List a service's models, as lines of JSON."""
    with connected(url) as client:
        _show(client.models(**filters))


@click.command()
@_list_options
def datasets(url: str | None, **filters: Any) -> None:
    """List a service's datasets, as lines of JSON."""
    with connected(url) as client:
        _show(client.datasets(**filters))


@click.command()
@click.argument("model")
@click.argument("file", type=click.File("rb"))
@cut_option
@click.option("--format", type=click.Choice(FORMATS), default="csv", show_default=True)
@url_option
def predict(model: str, file: BinaryIO, cut: Any, format: str, url: str | None) -> None:
    """Label the records of a file by a service's model.

    MODEL is an id or @ALIAS. Writes a row for each record, in order.
    """
    import pyarrow as pa

    from isopleth.algorithms.tables.values import to_arrow
    from isopleth.algorithms.tables.writer import stream_table

    with connected(url) as client:
        rows: Any = client.model(model).predict(file.read(), **_as_cut(cut) or {})
    columns = {name: to_arrow([row[name] for row in rows]) for name in (rows[0] if rows else ["label"])}
    columns["model"] = pa.repeat(rows.attrs.get("model", model), len(rows))
    with click.open_file("-", "wb") as sink:
        sink.writelines(stream_table(pa.table(columns), format))


@click.group()
def aliases() -> None:
    """Manage a service's aliases: lasting names for models."""


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in each for each in given):
        raise click.BadParameter("Write LABEL=NAME, such as 0=tourists.")
    return dict(each.split("=", 1) for each in given) or None


@aliases.command("set")
@click.argument("alias")
@click.argument("model")
@cut_option
@click.option(
    "--name",
    "names",
    metavar="LABEL=NAME",
    multiple=True,
    callback=_names,
    help="A cluster's name. Repeat it for each: together they replace all names.",
)
@url_option
def set_alias(alias: str, model: str, cut: Any, names: dict | None, url: str | None) -> None:
    """Create an alias, or switch it to MODEL."""
    with connected(url) as client:
        _show([client.put_alias(alias, model, cut=_as_cut(cut), cluster_names=names)])


@aliases.command("list")
@url_option
def list_aliases(url: str | None) -> None:
    """Show each alias as a line of JSON."""
    with connected(url) as client:
        _show(client.aliases())


@aliases.command("delete")
@click.argument("alias")
@url_option
def delete_alias(alias: str, url: str | None) -> None:
    """Delete an alias, and leave its model."""
    with connected(url) as client:
        client.alias(alias).delete()
