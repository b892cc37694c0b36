"""`boxlens app`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions
from boxlens.cli.output import say
from boxlens.cli.predict import MODEL_HELP
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.settings import Settings
from boxlens.engine.classes import checked_settings
from boxlens.io.loading import photos_for, source_from
from boxlens.io.sharing import shareable
from boxlens.io.source import NO_LABELS
from boxlens.io.workspace import Workspace, named_runs, samples

if TYPE_CHECKING:
    from boxlens.app.server.access import Access
    from boxlens.app.server.listening import Listening


def app(
    options: DataOptions,
    model: Annotated[
        list[str] | None, Option("--model", metavar="MODEL", help=f"{MODEL_HELP} It is run on --images. Repeatable.")
    ] = None,
    allow_visitor_models: Annotated[
        bool, Option("--allow-visitor-models", help="Let everybody who gets in run models of their own.")
    ] = False,
    port: Annotated[
        int | None, Option(metavar="N", within=(1, 65535), help="Default: 8501, or the next free one.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    public_url: Annotated[
        str | None, Option(metavar="URL", help="The address of a reverse proxy in front, with its path.")
    ] = None,
    no_passphrase: Annotated[
        bool, Option("--no-passphrase", help="Let other machines in without a passphrase.")
    ] = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    folder: Annotated[
        Path | None, Option(metavar="DIR", help="Where the Data page may pick files. Default: this folder.")
    ] = None,
) -> None:
    """Open the app, on the samples when no data is named.

    Other machines must give a passphrase: BOXLENS_PASSPHRASE if it is set, or else one that is made up and printed.
    """
    from boxlens.app.server import access, launch, listening, startup
    from boxlens.features.review.store import Store

    where = listening.Listening(host, listening.free_port(host, port), public_url)
    secrets = access.choose_access(where.is_shared, no_passphrase)
    if folder and not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    if data_dir := options.data_dir:
        Store(data_dir).check()
    hand_over(None if model else _workspace(options), where, secrets, folder, data_dir)
    launch.current.visitors_may_run_models = allow_visitor_models
    if model:
        from boxlens.cli.serve_models import start_models

        launch.current.job = start_models(model, options)
    for line in where.announcement(secrets):
        say(line)
    startup.run(where, None if no_browser else where.owner_address(str(secrets.one_time_token)))


def hand_over(
    workspace: Workspace | None, where: "Listening", secrets: "Access", folder: Path | None, data_dir: Path | None
) -> None:
    """To the server that is about to start. Without a workspace, models will give it one."""
    from boxlens.app.server import launch

    launch.current.workspace, launch.current.folder, launch.current.data_dir = workspace, folder or Path.cwd(), data_dir
    launch.current.address_for_others = next(iter(where.addresses_for_others), None)
    launch.current.listening, launch.current.access = where, secrets


def _photos(gt: Path | None, images: Path | None) -> list[File]:
    return photos_for(gt, source_from("gt", gt) if gt and not images else NO_LABELS, images)


def _workspace(options: DataOptions) -> Workspace:
    # The app holds the labels as they are in their files, and applies the corrections as they come.
    options.settings = replace(options.settings, labels=None)
    if options.images and not (options.gt or options.pred):
        raise InputError("Name what to show on these photos: --model MODEL, --pred PATH or --gt PATH.")
    if options.gt or options.pred:
        runs = [options.open_labels()] if options.gt and not options.pred else options.open_runs(needs_labels=False)
        lister = partial(_photos, *(path and path.absolute() for path in (options.gt, options.images)))
        workspace = Workspace(named_runs(shareable(runs)), photo_listers=(lister,))
    else:
        workspace = samples()
    return ready_workspace(workspace, workspace.settings.updated(**options.given_settings))


def ready_workspace(workspace: Workspace, settings: Settings) -> Workspace:
    for run in () if workspace.is_samples else workspace.runs.values():
        # Data with too many overlaps is refused here, and not on every page.
        run.evaluator.overlap_index(settings.effective_protocol)
    return replace(workspace, settings=checked_settings(settings, [run.data for run in workspace.runs.values()]))


COMMAND = command_of(app)
