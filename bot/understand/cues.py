"""Phrases that help to tell whom a message is about."""

import re

TEAMMATE = "@teammate"
"""Stands in stored text for a mention of a person or a group."""


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


_HANDS_OVER = re.compile(r"\W*(?:(?:can|could|will|would|are|do|did|have) (?:you|u)|please|pls)\b", re.IGNORECASE)
_TROUBLE = _phrases(
    r"not|no|can'?t|cannot|won'?t|\w+n't|unable|slow\w*|down|drop\w*|disconnect\w*|stuck|fail\w*|error|issue|problem|"
    r"wrong|twice|broken|dead|weak|lag\w*|buffer\w*|freez\w*|blink\w*|red|lost|missing|keeps?|refund|charged?|bill\w*|"
    r"offline|spikes?|stall\w*|internet|wi-?fi|router|signal|speed|outage|complain\w*|wants?|needs?|asks?|asking|says|called"
)


def _plain(text: str) -> str:
    return text[:4000].replace("\u2019", "'")


def hands_over(text: str) -> bool:
    """What follows a colleague's name: "can you take this one?"."""
    return bool(_HANDS_OVER.match(text))


def sounds_like_trouble(text: str) -> bool:
    return bool(_TROUBLE.search(_plain(text)))
