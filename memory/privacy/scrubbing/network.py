"""Addresses on the internet that lead to one customer. Those that are the same for everyone stay."""

import ipaddress
import re
from collections.abc import Iterator
from functools import cache

from publicsuffixlist import PublicSuffixList

from memory.privacy.spans import Labelled, before

_THE_SAME_FOR_ALL = tuple(
    ipaddress.ip_network(network)
    for network in """0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 224.0.0.0/3
    100.64.0.0/31
    8.8.8.8 8.8.4.4 1.1.1.0/30 1.0.0.0/30 9.9.9.8/30 149.112.112.0/24 208.67.220.0/22 94.140.14.0/23 4.2.2.0/29
    2001:4860:4860::/48 2606:4700:4700::/48 2620:fe::/48 2620:119::/32""".split()  # noqa: SIM905
)
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
_IP = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)|(?<![\w:])[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7}(?![\w:])",
    re.IGNORECASE,
)
_SAYS_WHAT = re.compile(
    r"\b(?:(?P<kept>version|ver|v|firmware|fw|build|release|driver|(?:up|down)(?:dat|grad)ed?|rolled|dns|ntp|resolver)|"
    r"ips?|ipv[46]|address|wan|static|public|record|\w+listed|(?:un)?blocked|ping(?:ed)?)\b",
    re.IGNORECASE,
)
HOST = re.compile(r"(?<![\w.@-])(?:[a-z0-9][a-z0-9_-]{0,62}\.){1,8}[a-z]{2,24}(?![\w@-])", re.IGNORECASE)
_CALLED_THEIRS = re.compile(
    r"\b(?:(?:his|her|their|customer['’]s)(?: \w+){0,2} (?:(?:sub)?domain|host(?:name)?|site|website|nas|workspace|"
    r"tenant|instance|origin)|ddns|dyndns|dynamic dns|custom domain)(?: (?:name|host(?:name)?|is|was|to|as|at)){0,3}"
    r"[ :=,(`'\"]{1,3}(?:https?://)?\Z",
    re.IGNORECASE,
)
_MAC = re.compile(
    r"(?<![\w:-])(?!(?:00|ff).(?:00|ff).(?:00|ff))[0-9a-f]{2}([:-])(?:[0-9a-f]{2}\1){4}[0-9a-f]{2}(?![\w:-])",
    re.IGNORECASE,
)
_SERIAL = re.compile(
    r"\b(?:serial|s/n|imei|iccid)(?: (?:no|number|is|was|to)\.?){0,2}[ :#]{1,3}((?=[A-Z-]{0,12}\d)[A-Z0-9-]{8,30})\b",
    re.IGNORECASE,
)


def find(text: str) -> Iterator[Labelled]:
    yield from ((*found.span(), "[ip address]") for found in _IP.finditer(text) if _is_public(found))
    yield from ((*found.span(), "[host]") for found in HOST.finditer(text) if _is_someones_host(found))
    yield from ((*found.span(), "[device]") for found in _MAC.finditer(text))
    yield from ((*found.span(1), "[device]") for found in _SERIAL.finditer(text))


def is_host(name: str) -> bool:
    """As against a file's or a setting's name."""
    ending = name.rpartition(".")[2].lower()
    reserved = ("example", "test", "local", "lan", "internal")
    return bool(HOST.fullmatch(name)) and (ending in reserved or bool(_suffixes(icann=True).publicsuffix(name)))


def _is_public(found: re.Match[str]) -> bool:
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return False
    if any(address in network for network in _THE_SAME_FOR_ALL) or (
        address.version == 6 and address not in _GLOBAL_IPV6
    ):
        return False
    # A version has four numbers too, and a provider's own resolver is part of the fix. The nearest word decides.
    said = list(_SAYS_WHAT.finditer(re.split(r"[.;] ", before(found, 60))[-1]))
    if said:
        return not said[-1]["kept"] or (said[-1][0].lower().endswith("ed") and not _is_like_a_version(found[0]))
    return not _is_like_a_version(found[0])


def _is_like_a_version(address: str) -> bool:
    return ":" not in address and all(int(number) < 20 for number in address.split(".")[1:3])


def _is_someones_host(found: re.Match[str]) -> bool:
    name = found[0].lower()
    if not is_host(name):
        return False
    if re.search(r"\.(?:ddns|dyndns|dyn)\.", name):
        return True
    if _CALLED_THEIRS.search(before(found, 70)):
        return name.count(".") > 1 or "dns" not in before(found, 20).lower()  # "ddns to noip.com" names the service
    # The list's private part has the services that give each user a name. A link to a page on one is a reference.
    rented = _suffixes(icann=False).publicsuffix(name)
    is_a_page = found.string[found.end() : found.end() + 1] == "/" or name.startswith("www.")
    return rented not in (name, _suffixes(icann=True).publicsuffix(name)) and not is_a_page


@cache
def _suffixes(*, icann: bool) -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=icann)
