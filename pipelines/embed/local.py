"""Runs an ONNX model on this machine, from a folder or from the Hugging Face hub."""

import hashlib
import os
import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import structlog

from pipelines.causes import root_cause
from pipelines.cores import cores
from pipelines.embed.errors import ModelBusy, ModelError
from pipelines.embed.settings import SemanticSettings
from pipelines.embed.vectors import Vectors

if TYPE_CHECKING:
    from fastembed import TextEmbedding

# Both libraries report to their makers unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

log = structlog.get_logger()

# A quantized model is more than twice as fast, and ranks as well.
ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
SAMPLE_SIZE = 1_000_000


class LocalModel:
    """It is loaded when it is first used, and downloaded only if this machine does not have it yet."""

    batch_size = 8

    def __init__(self, settings: SemanticSettings) -> None:
        self._settings = settings
        self._is_a_folder = os.path.isabs(settings.model)
        self._loading = threading.Lock()
        self._session: TextEmbedding | None = None
        self.name = f"The model {settings.model}"
        self.concurrency = cores()

    @cached_property
    def identity(self) -> str:
        """A folder's model is known by its bytes, since the folder may be moved, or be given another model."""
        if not self._is_a_folder:
            return self._settings.model
        try:
            with self._onnx_file(Path(self._settings.model)).open("rb") as file:
                file.seek((size := file.seek(0, os.SEEK_END)) // 2)
                return f"{size}:{hashlib.sha256(file.read(SAMPLE_SIZE)).hexdigest()}"
        except OSError as error:
            raise ModelError(f"{self.name} cannot be read ({error.strerror}).") from error

    def embed(self, texts: Sequence[str], timeout: float | None = None) -> Vectors:
        if not self._loading.acquire(timeout=-1 if timeout is None else timeout):
            raise ModelBusy(f"{self.name} is still being loaded.")
        try:
            session = self._session = self._session or self._load()
        finally:
            self._loading.release()
        try:
            # One at a time, since a quantized model rounds a whole batch by one scale, which ranks measurably worse.
            return np.array([next(iter(session.embed([text]))) for text in texts], np.float32)
        except Exception as error:  # The runtime's errors have no base class of their own.
            raise ModelError(f"{self.name} failed ({root_cause(error)[:200]}).") from error

    def folder(self) -> Path:
        return Path(self._settings.model) if self._is_a_folder else self._from_hub()

    def _load(self) -> "TextEmbedding":
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        onnx_file = self._onnx_file(folder := self.folder())
        name = f"docferry/{uuid.uuid4().hex}"  # fastembed has one registry of names for the whole process.
        try:
            TextEmbedding.add_custom_model(
                name,
                PoolingType[self._settings.pooling.upper()],
                normalization=False,
                sources=ModelSource(hf=name),
                dim=0,
                model_file=str(onnx_file.relative_to(folder)),
            )
            # Several texts at once, on one thread each, are faster than one text on several threads.
            return TextEmbedding(name, cache_dir=str(folder), specific_model_path=str(folder), threads=1, cuda=False)
        except Exception as error:
            raise ModelError(f"{self.name} cannot be loaded ({root_cause(error)[:200]}).") from error

    def _onnx_file(self, folder: Path) -> Path:
        if not os.path.isdir(folder):
            raise ModelError(f"There is no folder {folder}. Correct `semantic.model`.")
        onnx_file = next((folder / name for name in ONNX_FILES if os.path.isfile(folder / name)), None)
        if not (onnx_file and all(os.path.isfile(folder / name) for name in TOKENIZER_FILES)):
            raise self._not_onnx()
        return onnx_file

    def _from_hub(self) -> Path:
        from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download

        model = self._settings.model
        with suppress(OSError, ValueError, ModelError):
            self._onnx_file(cached := Path(hf_hub_download(model, TOKENIZER_FILES[0], local_files_only=True)).parent)
            return cached
        log.info("Downloading the embedding model", model=model)
        try:
            files = list_repo_files(model)
            if onnx_file := next((name for name in ONNX_FILES if name in files), None):
                # A large model has its weights in further files, whose names begin alike.
                return Path(snapshot_download(model, allow_patterns=["*.json", f"{onnx_file}*"]))
        except Exception as error:  # Its text is not repeated, since a mirror's address can hold a password.
            raise ModelError(
                f"Cannot download {model} from the Hugging Face hub ({type(error).__name__}). "
                "Check `semantic.model` and the network, or give the path of a folder that holds the model."
            ) from error
        raise self._not_onnx()

    def _not_onnx(self) -> ModelError:
        return ModelError(
            f"{self.name} lacks one of model.onnx, {' and '.join(TOKENIZER_FILES)}. "
            "Choose a model that is published as ONNX, such as Xenova/all-MiniLM-L6-v2."
        )
