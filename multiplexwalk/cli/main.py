"""The `multiplexwalk` command: runs the subcommand, and turns failures into one line."""

import atexit
import errno
import gc
import signal
import warnings

import click

import multiplexwalk as mw
from multiplexwalk.cli.common import note
from multiplexwalk.cli.export import export
from multiplexwalk.cli.predict import predict
from multiplexwalk.cli.rank import rank
from multiplexwalk.cli.subtype import subtype

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Shell(click.Group):
    def __call__(self, *args: object, **kwargs: object) -> object:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # `kill` is Ctrl-C too
        # Nearly all objects are those of the libraries, and searching them for garbage, during
        # the run and at its end, takes a tenth of a small run's time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", mw.DataWarning)
                warnings.showwarning = lambda message, *_, **__: note(str(message))
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted. Earlier results are as they were.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly when a pager or `head` has seen enough
        except _EXPECTED as error:
            raise click.ClickException(_explain(error)) from error


_EXPECTED = (mw.InputError, mw.ConvergenceError, OSError, ModuleNotFoundError, MemoryError)


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory. Use fewer samples or features, or a machine with more memory."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"the disk has no room for the results ({error.strerror}). Earlier results are as "
            "they were. Free some space, or write somewhere else."
        )
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return " ".join(str(error).splitlines())


@click.group(
    cls=_Shell,
    commands=[subtype, predict, rank, export],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(mw.__version__, prog_name="multiplexwalk")
def main() -> None:
    """Find subtypes in multi-omics cohorts and rank genes, by walks on multiplex networks.

    \b
    Try:  multiplexwalk subtype --example -o out
    """
