"""A channel's past threads, streamed from the zip that Slack's export makes. Nothing is unpacked to disk."""

import json
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from bot.understand.markup import plain_text
from memory import zips
from memory.values import Teammate
from memory.values.records import time_of
from seed.faults import BadFile, BadRow, Unusable, quoted
from seed.sources.text import cell
from seed.values import Comment, Role, Ticket

MAX_FILE_BYTES = 100_000_000

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_TS = re.compile(r"\d{9,10}\.\d{1,6}")
_FROM_PEOPLE = {None, "thread_broadcast", "file_share", "me_message"}


_Post = tuple[str, Comment]  # with the timestamp of its thread


class SlackExport:
    """One channel of an export. Opening reads it through once, so BadFile comes before anything is stored."""

    def __init__(self, path: Path, channel: str) -> None:
        self.path = path
        with self._open() as archive:
            self._members = [m for m in archive.infolist() if not m.filename.startswith("__MACOSX/")]
            self._channel_id, name = self._find_channel(archive, channel.removeprefix("#"))
            users = [*self._listed(archive, "org_users.json"), *self._listed(archive, "users.json")]
            self._bots = {"USLACKBOT", *(str(user.get("id")) for user in users if _is_bot(user))}
            self._days = sorted((m for m in self._members if _is_day_of(m, name)), key=lambda m: m.filename)
            if refusal := zips.refusal(self._days, "Export a shorter period."):
                raise BadFile(refusal)
            # Replies are filed under their own day, so a thread is whole only once its last day has been read.
            self._last_day: dict[str, int] = {}
            unusable, authors = 0, set()
            for index, member in enumerate(self._days):
                for post in self._posts(archive, member):
                    if isinstance(post, Unusable):
                        unusable += 1
                    else:
                        self._last_day[post[0]] = index
                        authors.add(post[1].user)
        self.authors = [_teammate(user) for user in users if str(user.get("id")) in authors]
        self._total = len(self._last_day) + unusable
        if not self._total:
            raise BadFile(f"It holds no messages that people wrote in #{name}.")

    def __len__(self) -> int:
        return self._total

    def __iter__(self) -> Iterator[Ticket | Unusable]:
        waiting: dict[str, tuple[str, dict[str, Comment]]] = {}
        with self._open() as archive:
            for index, member in enumerate(self._days):
                for post in self._posts(archive, member):
                    if isinstance(post, Unusable):
                        yield post
                    else:
                        ts, said = post
                        where = f"{PurePosixPath(member.filename).name}, thread {ts}"
                        waiting.setdefault(ts, (where, {}))[1][said.ts] = said
                for ts in [ts for ts in waiting if self._last_day[ts] == index]:
                    where, posts = waiting.pop(ts)
                    in_order = tuple(sorted(posts.values(), key=lambda post: float(post.ts)))
                    yield Ticket(where, channel=self._channel_id, thread_ts=ts, conversation=in_order)

    def _open(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(self.path)
        except (zipfile.BadZipFile, IsADirectoryError) as error:
            raise BadFile("It is not a zip file. Give the zip that Slack's export made, as it is.") from error
        except OSError as error:
            raise BadFile(f"It can't be read: {error.strerror}.") from error

    def _find_channel(self, archive: zipfile.ZipFile, wanted: str) -> tuple[str, str]:
        listed = [*self._listed(archive, "channels.json"), *self._listed(archive, "groups.json")]
        channels = {str(item["id"]): str(item["name"]) for item in listed if item.get("id") and item.get("name")}
        if not channels:
            raise BadFile("It is not a Slack export: no channels.json lists its channels.")
        for channel_id, name in channels.items():
            if wanted.casefold() in {name.casefold(), channel_id.casefold()}:
                return channel_id, name
        raise BadFile(
            f"It has no channel {quoted(wanted)}, only: {', '.join(sorted(channels.values())[:50])}."
            " Slack's ordinary export leaves out private channels."
        )

    def _listed(self, archive: zipfile.ZipFile, name: str) -> list[dict[str, Any]]:
        members = [member for member in self._members if PurePosixPath(member.filename).name == name]
        if refusal := zips.refusal(members, f"Export one workspace, so that {name} is smaller."):
            raise BadFile(refusal)
        try:
            return [item for member in members for item in _read(archive, member) if isinstance(item, dict)]
        except BadRow as error:
            raise BadFile(f"{name} can't be used: {error}.") from error

    def _posts(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[_Post | Unusable]:
        name = PurePosixPath(member.filename).name
        try:
            messages = _read(archive, member)
        except BadRow as error:
            yield Unusable(name, str(error))
            return
        for number, message in enumerate(messages, 1):
            try:
                if post := self._post(message):
                    yield post
            except BadRow as error:
                yield Unusable(f"{name}, message {number}", str(error))

    def _post(self, message: object) -> _Post | None:
        if not isinstance(message, dict):
            raise BadRow("it is not a JSON object")
        author = str(message.get("user") or "")
        from_a_person = author and author not in self._bots and not message.get("bot_id")
        if not from_a_person or (cell(message.get("subtype")) or None) not in _FROM_PEOPLE:
            return None
        ts = cell(message.get("ts"))
        thread_ts = cell(message.get("thread_ts")) or ts
        if not (_TS.fullmatch(ts) and _TS.fullmatch(thread_ts)):
            raise BadRow("it has no Slack timestamp")
        text = plain_text(cell(message.get("text")), *self._bots)
        ticked = bool(re.search(r"(?:white|heavy)_check_mark", str(message.get("reactions"))))
        return (thread_ts, Comment(text, time_of(ts), Role.AGENT, ts, author, ticked)) if text else None


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> list[object]:
    if member.file_size > MAX_FILE_BYTES:
        raise BadFile(f"{quoted(member.filename)} unpacks to more than {MAX_FILE_BYTES // 10**6} MB.")
    try:
        with archive.open(member) as packed:
            items = json.loads(packed.read(member.file_size))
    except (ValueError, RecursionError) as error:
        raise BadRow("it is not valid JSON") from error
    except zips.DAMAGE as error:
        raise BadFile(f"{quoted(member.filename)} is damaged or has a password. Download it again.") from error
    if not isinstance(items, list):
        raise BadRow("it is not a JSON list")
    return items


def _is_day_of(member: zipfile.ZipInfo, channel: str) -> bool:
    # Slack writes UTF-8 names without the zip flag that says so.
    name = member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode(errors="replace")
    path = PurePosixPath(unicodedata.normalize("NFC", name))
    return path.parent.name == unicodedata.normalize("NFC", channel) and bool(_DAY.fullmatch(path.name))


def _is_bot(user: dict[str, Any]) -> bool:
    return bool(user.get("is_bot") or user.get("is_app_user"))


def _teammate(user: dict[str, Any]) -> Teammate:
    profile = user["profile"] if isinstance(user.get("profile"), dict) else {}
    name = user.get("real_name") or profile.get("real_name") or user.get("name") or ""
    return Teammate(
        str(user["id"]), cell(str(name)[:200].encode(errors="replace").decode()), str(user.get("team_id") or "")
    )
