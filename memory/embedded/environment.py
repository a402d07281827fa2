"""How the embedded Hindsight is configured: everything goes through its environment."""

import os
from dataclasses import dataclass, field

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"

_PREFIX = "HINDSIGHT_API_"
# The bot's own secrets, and settings meant for some other Hindsight or PostgreSQL.
_NOT_INHERITED = ("HINDSIGHT_", "SLACK_", "GROQ_", "OPENAI_", "DATABASE_URL", "PG", "PYTHONDONTWRITEBYTECODE")

_FIXED = {
    "HOST": "127.0.0.1",
    "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
    "MCP_ENABLED": "false",
    "EMBEDDINGS_PROVIDER": "onnx",
    "RERANKER_PROVIDER": "rrf",
    "MODEL_INIT_TIMEOUT": "600",
    # Without this every bank gets three vector indexes, and recall slows down with the number of customers.
    "VECTOR_INDEX_MIN_ROWS": "10000",
    # A restarted server picks up the unfinished work of the worker with its own ID.
    "WORKER_ID": "supportmind",
    "WORKER_POLL_INTERVAL_MS": "200",
    "DB_POOL_MIN_SIZE": "2",
    "DB_POOL_MAX_SIZE": "60",
    "DB_POOL_SLOW_ACQUIRE_THRESHOLD_SECONDS": "5",  # the default logs a warning for most requests of a busy machine
    # Traces, finished operations and the info log all hold customers' words.
    "LLM_TRACE_ENABLED": "false",
    "OPERATION_RETENTION_DAYS": "1",
    "LOG_LEVEL": "warning",
}

# Groq admits a request only if its prompt plus the output it *asks for* fit in a minute's quota, which is 8,000
# tokens on the free plan. Hindsight's own prompts take 3,000 to 4,500 of them.
_LEARNING = {
    "RETAIN_MAX_COMPLETION_TOKENS": "3100",  # it must exceed the chunk size, 3,000
    "CONSOLIDATION_MAX_COMPLETION_TOKENS": "2000",
    "CONSOLIDATION_LLM_BATCH_SIZE": "4",
    "CONSOLIDATION_SOURCE_FACTS_MAX_TOKENS": "512",
    "REFLECT_MAX_COMPLETION_TOKENS": "2000",
    "LLM_MAX_CONCURRENT": "4",
    "LLM_GROQ_SERVICE_TIER": "on_demand",
    # Memory must come up even while the model is down.
    "SKIP_LLM_VERIFICATION": "true",
}


@dataclass(frozen=True)
class ServerOptions:
    """What may differ between embedded servers. Hindsight learns when it has a model, and a key or an endpoint."""

    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    """A Hugging Face repository, or a folder, with `onnx/model.onnx` and a tokenizer."""
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    """Groq's if None. An address ending in `/v1`, but not in `/openai/v1`, is an OpenAI-style server."""
    model: str | None = None

    @property
    def learns(self) -> bool:
        return bool(self.model and (self.api_key or self.base_url))


def server_settings(options: ServerOptions, *, port: int, api_key: str, database_url: str) -> dict[str, str]:
    """The variables that decide how the server behaves."""
    is_e5 = "e5-" in options.embedding_model.lower()
    settings = {
        **_FIXED,
        **_model_settings(options),
        "PORT": str(port),
        "TENANT_API_KEY": api_key,
        "DATABASE_URL": database_url,
        "EMBEDDINGS_ONNX_MODEL_ID": options.embedding_model,
        "EMBEDDINGS_ONNX_QUERY_PREFIX": "query: " if is_e5 else "",
        "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "passage: " if is_e5 else "",
    }
    return {_PREFIX + name: value for name, value in settings.items()}


def inherited_environment() -> dict[str, str]:
    """The user's proxy, certificates and model cache, without our secrets."""
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)},
        # Hindsight would load the nearest .env file over the settings that it was given.
        "PYTHON_DOTENV_DISABLED": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }


def _model_settings(options: ServerOptions) -> dict[str, str]:
    if not options.learns:
        return {"LLM_PROVIDER": "none"}
    url = (options.base_url or "https://api.groq.com").rstrip("/").removesuffix("/openai/v1")
    model = options.model or ""
    settings = {**_LEARNING, "LLM_MODEL": model, "LLM_API_KEY": options.api_key or "unused"}
    if url.endswith("/v1"):
        return {**settings, "LLM_PROVIDER": "openai", "LLM_BASE_URL": url}
    if "gpt-oss" in model:
        settings["LLM_REASONING_EFFORT"] = "low"  # thinking is paid out of the output budget
    return {**settings, "LLM_PROVIDER": "groq", "LLM_BASE_URL": f"{url}/openai/v1"}
