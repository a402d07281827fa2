"""Settings, from the environment or a `.env` file in the current folder."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import phonenumbers
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class SettingsError(Exception):
    """A setting is missing or wrong; the message says which, and how to mend it."""


def _split(value: object) -> object:
    return tuple(value.replace(",", " ").split()) if isinstance(value, str) else value


SlackIds = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
Numbers = Annotated[tuple[Annotated[str, Field(pattern=r"^\d+$")], ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """Each field is the environment variable of the same name; `docs/settings.md` explains them."""

    model_config = SettingsConfigDict(env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True)

    slack_bot_token: SecretStr = SecretStr("")
    slack_app_token: SecretStr = SecretStr("")
    slack_signing_secret: SecretStr = SecretStr("")
    slack_api_url: str = "https://slack.com/api/"
    groq_api_key: SecretStr = SecretStr("")
    groq_base_url: str = ""
    hindsight_url: str = ""
    hindsight_api_key: SecretStr = SecretStr("")
    database_url: SecretStr = SecretStr("")
    zendesk_url: str = ""
    zendesk_client_id: str = ""
    zendesk_client_secret: SecretStr = SecretStr("")
    zendesk_email: str = ""
    zendesk_api_token: SecretStr = SecretStr("")
    zendesk_since: date = date(2000, 1, 1)
    zendesk_product_field: str = Field(default="", pattern=r"^\d*$")
    zendesk_article_segments: Numbers = ()

    supportmind_home: Path = Path("~/.supportmind")
    supportmind_channels: SlackIds = ()
    supportmind_agents: SlackIds = ()
    supportmind_leads: SlackIds = ()
    supportmind_admins: SlackIds = ()
    supportmind_guests_are_agents: bool = False
    supportmind_intake_apps: SlackIds = ()
    supportmind_catch_up_minutes: int = Field(default=120, ge=1, le=7 * 24 * 60)
    supportmind_model: str = "openai/gpt-oss-120b"
    supportmind_fallback_model: str = "openai/gpt-oss-20b"
    supportmind_model_deadline: float = Field(default=20, gt=0, le=600)
    supportmind_learning: Literal["observations", "off", "facts"] = "observations"
    supportmind_learning_model: str = "openai/gpt-oss-20b"
    supportmind_learn_imports: bool = False
    supportmind_embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    supportmind_incident_customers: int = Field(default=3, ge=2, le=20)
    supportmind_incident_minutes: int = Field(default=60, ge=1, le=7 * 24 * 60)
    supportmind_timezone: ZoneInfo = ZoneInfo("Asia/Kolkata")
    supportmind_phone_region: str = "IN"
    supportmind_sync_minutes: float = Field(default=10, ge=0, le=10_080)
    supportmind_retention_days: int = Field(default=0, ge=0, le=36_500)
    supportmind_lease_seconds: float = Field(default=20, ge=1, le=600)
    supportmind_host: str = "127.0.0.1"
    supportmind_log_format: Literal["text", "json"] = "text"
    supportmind_log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @field_validator("supportmind_channels", "supportmind_agents", "supportmind_leads", "supportmind_admins")
    @classmethod
    def _are_ids(cls, ids: tuple[str, ...]) -> tuple[str, ...]:
        for value in ids:
            if not (value.isalnum() and value.isupper()):
                raise ValueError(f"{value!r} is not a Slack ID. Use IDs such as C0123ABCD or U0123ABCD, not names")
        return ids

    @field_validator("supportmind_intake_apps")
    @classmethod
    def _are_bot_ids(cls, ids: tuple[str, ...]) -> tuple[str, ...]:
        for value in ids:
            if not (value.isalnum() and value.isupper() and value.startswith("B")):
                raise ValueError(
                    f"{value!r} is not a bot ID such as B0123ABCD. `supportmind doctor` lists the apps' IDs"
                )
        return ids

    @field_validator("slack_api_url", "groq_base_url", "hindsight_url")
    @classmethod
    def _is_address(cls, url: str) -> str:
        if url and not url.startswith(("http://", "https://")):
            raise ValueError("an address starts with http:// or https://")
        return url

    @field_validator("zendesk_url")
    @classmethod
    def _is_safe_for_credentials(cls, url: str) -> str:
        parts = urlsplit(url)
        schemes = ("https", "http") if parts.hostname in ("localhost", "127.0.0.1", "::1") else ("https",)
        if url and not (parts.scheme in schemes and parts.hostname and parts.port != 0 and "@" not in parts.netloc):
            raise ValueError("give the account's address, such as https://yourteam.zendesk.com")
        return url and f"{parts.scheme}://{parts.netloc}"

    @field_validator("supportmind_phone_region")
    @classmethod
    def _is_region(cls, region: str) -> str:
        if region.upper() not in phonenumbers.SUPPORTED_REGIONS:
            raise ValueError(f"{region!r} is not a two-letter country code such as IN or US")
        return region.upper()

    @model_validator(mode="after")
    def _learning_has_its_own_quota(self) -> Self:
        on_groq = self.has_model and not self.groq_base_url and not self.hindsight_url
        if on_groq and self.supportmind_learning != "off" and self.supportmind_learning_model == self.supportmind_model:
            raise ValueError(
                "SUPPORTMIND_LEARNING_MODEL is the same as SUPPORTMIND_MODEL, so learning would spend the replies' "
                "quota. Choose another model, or set SUPPORTMIND_LEARNING=off"
            )
        return self

    @property
    def home(self) -> Path:
        return self.supportmind_home.expanduser().absolute()

    @property
    def ledger_url(self) -> str:
        return self.database_url.get_secret_value() or f"sqlite:///{self.home / 'ledger.db'}"

    @property
    def has_model(self) -> bool:
        """A local OpenAI-style server needs no key."""
        return bool(self.groq_api_key.get_secret_value() or self.groq_base_url)

    def environment(self) -> dict[str, str]:
        """The variables that give another process these settings, secrets included."""
        plain = {name: value.get_secret_value() if isinstance(value, SecretStr) else value for name, value in self}
        return {name.upper(): ",".join(one) if isinstance(one, tuple) else str(one) for name, one in plain.items()}


def load_settings() -> Settings:
    """Read the settings, or raise `SettingsError` naming each wrong one. Secrets are never echoed."""
    try:
        return Settings()
    except ValidationError as error:
        problems = (
            ": ".join([*(str(name).upper() for name in found["loc"][:1]), found["msg"].removeprefix("Value error, ")])
            for found in error.errors()
        )
        raise SettingsError("\n".join(problems)) from None
    except UnicodeDecodeError:
        raise SettingsError(".env is not UTF-8 text. Save it as UTF-8.") from None
