"""A channel's past threads, streamed from Slack's export, as a zip or as a folder. Nothing is unpacked to disk."""

import json
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from bot.understand.markup import plain_text, words_of
from memory import zips
from memory.values import Teammate
from memory.values.records import time_of
from seed.faults import BadFile, BadRow, Unusable, quoted
from seed.sources.text import cell
from seed.values import Comment, Role, Ticket

MAX_FILE_BYTES = 100_000_000
MAX_FOLDERS = 4  # Enterprise Grid has teams/NAME/CHANNEL/DAY.json.

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_TS = re.compile(r"\d{9,10}\.\d{1,6}")
_FROM_PEOPLE = {None, "thread_broadcast", "file_share", "me_message"}


_Post = tuple[str, Comment]  # with the timestamp of its thread


@dataclass(frozen=True)
class _File:
    """A file of the export. One in a zip is `packed`."""

    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    packed: zipfile.ZipInfo | None = None


class SlackExport:
    """One channel of an export. Opening reads it through once, so BadFile comes before anything is stored."""

    def __init__(self, path: Path, channel: str) -> None:
        self.path = path
        with _files(path) as files:
            self._channel_id, self._name = _find_channel(files, channel.removeprefix("#"))
            users = [*_listed(files, "org_users.json"), *_listed(files, "users.json")]
            self._bots = {"USLACKBOT", *(str(user.get("id")) for user in users if _is_bot(user))}
            self._workflows = {str(user.get("id")) for user in users if user.get("is_workflow_bot")}
            # Replies are filed under their own day, so a thread is whole only once its last day has been read.
            self._last_day: dict[str, int] = {}
            unusable, authors = 0, set()
            for index, day in enumerate(self._days(files)):
                for post in self._posts(day):
                    if isinstance(post, Unusable):
                        unusable += 1
                    else:
                        self._last_day[post[0]] = index
                        authors.add(post[1].user)
        self.authors = [_teammate(user) for user in users if str(user.get("id")) in authors - self._bots]
        self._total = len(self._last_day) + unusable
        if not self._total:
            raise BadFile(f"It holds no messages that people wrote in #{self._name}.")

    def __len__(self) -> int:
        return self._total

    def __iter__(self) -> Iterator[Ticket | Unusable]:
        waiting: dict[str, tuple[str, dict[str, Comment]]] = {}
        with _files(self.path) as files:
            for index, day in enumerate(self._days(files)):
                for post in self._posts(day):
                    if isinstance(post, Unusable):
                        yield post
                    else:
                        ts, said = post
                        where = f"{day.path.name}, thread {ts}"
                        waiting.setdefault(ts, (where, {}))[1][said.ts] = said
                for ts in [ts for ts in waiting if self._last_day[ts] == index]:
                    where, posts = waiting.pop(ts)
                    in_order = tuple(sorted(posts.values(), key=lambda post: float(post.ts)))
                    yield Ticket(where, channel=self._channel_id, thread_ts=ts, conversation=in_order)

    def _days(self, files: Sequence[_File]) -> list[_File]:
        folder = unicodedata.normalize("NFC", self._name)
        days = [file for file in files if file.path.parent.name == folder and _DAY.fullmatch(file.path.name)]
        return _safe_to_read(sorted(days, key=lambda day: day.path), "Export a shorter period.")

    def _posts(self, day: _File) -> Iterator[_Post | Unusable]:
        try:
            messages = _read(day)
        except BadRow as error:
            yield Unusable(day.path.name, str(error))
            return
        for number, message in enumerate(messages, 1):
            try:
                if post := self._post(message):
                    yield post
            except BadRow as error:
                yield Unusable(f"{day.path.name}, message {number}", str(error))

    def _post(self, message: object) -> _Post | None:
        """What a person wrote, or the request that a workflow opened a thread with."""
        if not isinstance(message, dict):
            raise BadRow("it is not a JSON object")
        author, subtype = cell(message.get("user") or message.get("bot_id")), cell(message.get("subtype")) or None
        ts = cell(message.get("ts"))
        thread_ts = cell(message.get("thread_ts")) or ts
        from_a_person = author and author not in self._bots and not message.get("bot_id") and subtype in _FROM_PEOPLE
        from_a_workflow = message.get("workflow_id") or author in self._workflows
        if not (from_a_person or (from_a_workflow and ts == thread_ts and subtype in (None, "bot_message"))):
            return None
        if not (_TS.fullmatch(ts) and _TS.fullmatch(thread_ts)):
            raise BadRow("it has no Slack timestamp")
        text = plain_text(cell(words_of(message)), *self._bots)
        ticked = bool(re.search(r"(?:white|heavy)_check_mark", str(message.get("reactions"))))
        said = Comment(text, time_of(ts), Role.AGENT, ts=ts, user=author, ticked=ticked)
        return (thread_ts, said) if text else None


@contextmanager
def _files(path: Path) -> Iterator[list[_File]]:
    try:
        if path.is_dir():
            found = [one for depth in range(MAX_FOLDERS) for one in path.glob("*/" * depth + "*.json") if one.is_file()]
            yield [_File(_normal(one.as_posix()), one.stat().st_size, partial(FileIO, one)) for one in found]
            return
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if not one.filename.startswith("__MACOSX/")]
            yield [_File(_normal(_name_of(one)), one.file_size, partial(archive.open, one), one) for one in members]
    except zipfile.BadZipFile as error:
        raise BadFile("It is not a zip file. Give the zip that Slack's export made, or its folder.") from error
    except OSError as error:
        raise BadFile(f"It can't be read: {error.strerror}.") from error


def _name_of(member: zipfile.ZipInfo) -> str:
    # Slack writes UTF-8 names without the zip flag that says so.
    return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode(errors="replace")


def _normal(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name))


def _safe_to_read(files: list[_File], advice: str) -> list[_File]:
    if refusal := zips.refusal([file.packed for file in files if file.packed], advice):
        raise BadFile(refusal)
    return files


def _find_channel(files: Sequence[_File], wanted: str) -> tuple[str, str]:
    listed = [*_listed(files, "channels.json"), *_listed(files, "groups.json")]
    channels = {str(item["id"]): str(item["name"]) for item in listed if item.get("id") and item.get("name")}
    if not channels:
        raise BadFile("It is not a Slack export: no channels.json lists its channels.")
    if not wanted:
        with_posts = {file.path.parent.name for file in files}
        found = [(channel_id, name) for channel_id, name in channels.items() if name in with_posts]
        if len(found) == 1:
            return found[0]
        raise BadFile(f"Name the support channel with --channel: {', '.join(sorted(channels.values())[:50])}.")
    for channel_id, name in channels.items():
        if wanted.casefold() in {name.casefold(), channel_id.casefold()}:
            return channel_id, name
    raise BadFile(
        f"It has no channel {quoted(wanted)}, only: {', '.join(sorted(channels.values())[:50])}."
        " Slack's ordinary export leaves out private channels."
    )


def _listed(files: Sequence[_File], name: str) -> list[dict[str, Any]]:
    advice = f"Export one workspace, so that {name} is smaller."
    named = _safe_to_read([file for file in files if file.path.name == name], advice)
    try:
        return [item for file in named for item in _read(file) if isinstance(item, dict)]
    except BadRow as error:
        raise BadFile(f"{name} can't be used: {error}.") from error


def _read(file: _File) -> list[object]:
    if file.size > MAX_FILE_BYTES:
        raise BadFile(f"{quoted(file.path.name)} holds more than {MAX_FILE_BYTES // 10**6} MB.")
    try:
        with file.open() as opened:
            items = json.loads(opened.read(file.size))
    except (ValueError, RecursionError) as error:
        raise BadRow("it is not valid JSON") from error
    except zips.DAMAGE as error:
        raise BadFile(f"{quoted(file.path.name)} is damaged or has a password. Download it again.") from error
    if not isinstance(items, list):
        raise BadRow("it is not a JSON list")
    return items


def _is_bot(user: dict[str, Any]) -> bool:
    return bool(user.get("is_bot") or user.get("is_app_user"))


def _teammate(user: dict[str, Any]) -> Teammate:
    profile = user["profile"] if isinstance(user.get("profile"), dict) else {}
    name = user.get("real_name") or profile.get("real_name") or user.get("name") or ""
    return Teammate(
        str(user["id"]), cell(str(name)[:200].encode(errors="replace").decode()), str(user.get("team_id") or "")
    )
