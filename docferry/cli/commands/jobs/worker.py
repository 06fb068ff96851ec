"""`docferry worker`: reads files for jobs that run elsewhere."""

from contextlib import closing
from pathlib import Path

from docferry.config import load_config
from docferry.errors import ServiceError, UsageError
from docferry.wiring import Sources, open_queue
from sync.workers import WorkersUnavailable


def run(config_file: Path) -> None:
    config = load_config(config_file)
    if not (queue := open_queue(config)):
        raise UsageError(f"{config_file} has no `workers.redis`, so there is no queue to take work from.")
    from docferry.workers.worker import Worker  # Only now is Celery known to be there.

    try:
        queue.check_redis()
    except WorkersUnavailable as error:
        raise ServiceError(str(error)) from error
    with closing(Sources(config, list(config.sources))) as sources:
        Worker(sources, queue).run()
