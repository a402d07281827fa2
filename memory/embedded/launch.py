"""The server process, run as a script: finds the embedding model, keeps customers' words out of the log, and
hands over to Hindsight."""

import importlib
import logging
import os
import re
import sys
import traceback
from pathlib import Path

_MODEL_FILES = ("onnx/model.onnx", "config.json", "tokenizer.json", "tokenizer_config.json")
_HTTP_STATUS = re.compile(r"(?:HTTP|Error code:) ([45]\d\d)\b")


class _WithoutWords(logging.Formatter):
    """Hindsight quotes queries and documents in its messages, so the log says only where each one came from."""

    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record)} {record.levelname} {record.name}:{record.lineno}"
        if record.name == "uvicorn.error":  # a failed start is reported here, before any request
            line += f" {record.getMessage().strip()}"
        elif status := _HTTP_STATUS.search(record.getMessage()):
            line += f" HTTP {status[1]}"
        if record.exc_info and record.exc_info[0]:
            line += f" {record.exc_info[0].__name__}\n{''.join(traceback.format_tb(record.exc_info[2]))}"
        return line


def _model_folder(model: str) -> Path:
    """The model's files, from the user's Hugging Face cache. Goes online only if they aren't there."""
    if Path(model).is_dir():
        return Path(model)
    hub = importlib.import_module("huggingface_hub")
    cached = [hub.try_to_load_from_cache(model, name) for name in _MODEL_FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(cached[-1]).parent
    try:
        folder = Path(hub.snapshot_download(model, allow_patterns=[*_MODEL_FILES, "onnx/model.onnx_data"]))
    except Exception as error:  # noqa: BLE001 - the hub's client has no common base for its errors
        sys.exit(
            f"The embedding model {model} could not be downloaded from huggingface.co ({type(error).__name__}). "
            "Check its name and the network, or name a folder that holds it."
        )
    if missing := [name for name in _MODEL_FILES if not (folder / name).exists()]:
        sys.exit(f"The embedding model {model} has no {', '.join(missing)}. Choose one with an ONNX export.")
    return folder


def main() -> None:
    del sys.argv[1:]  # the one argument is only there to find this process by
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    folder = _model_folder(os.environ["HINDSIGHT_API_EMBEDDINGS_ONNX_MODEL_ID"])
    os.environ["HINDSIGHT_API_EMBEDDINGS_ONNX_MODEL_PATH"] = str(folder / _MODEL_FILES[0])
    os.environ["HINDSIGHT_API_EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH"] = str(folder)

    log = sys.stderr
    handler = logging.StreamHandler(log)
    handler.setFormatter(_WithoutWords())
    logging.getLogger("hindsight_api").addHandler(handler)
    importlib.import_module("uvicorn.config").LOGGING_CONFIG["handlers"]["default"] = {"()": lambda: handler}
    # Whatever else is printed, tracebacks with their messages included, is dropped.
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115 - open for the life of the process
    try:
        importlib.import_module("hindsight_api.main").main()
    finally:
        sys.stderr = log


if __name__ == "__main__":
    main()
