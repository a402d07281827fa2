"""Whether words are about the service, which an outage explains, or about the account, which it doesn't."""

import re

from memory.values.understanding import Topic

_ACCOUNT = re.compile(
    r"\b(?:bill(?:s|ed|ing)?|invoices?|receipts?|(?:over|re)?charge[sd]?|refund\w*|credit\w*|debit\w*|discounts?|fees?|"
    r"(?:auto|over)?pay(?:ments?|ing)?|paid|upi|gst\w*|tax|prices?|deposit|compensat\w+|waive\w*|renew\w*|subscri\w+|"
    r"suspend\w*|cancel\w*|kyc|contract|relocat\w+|shift\w*|new (?:address|house)|"
    r"(?:upgrad|downgrad|chang)\w+ \w+ plan)\b",
    re.IGNORECASE,
)
_LINE = re.compile(
    r"\b(?:internet|wi-?fi|router|modem|on[tu]|los|signal|offline|slow|speed|ping|buffer\w*|disconnect\w*|dns|pppoe|"
    r"firmware|ghz|mtu|qos|lan|wan|cable|reboot\w*|restart\w*|reset\w*|power.cycle|uploads?|dial tone)\b",
    re.IGNORECASE,
)


def topic_of(text: str) -> Topic | None:
    return Topic.ACCOUNT if _ACCOUNT.search(text) else Topic.SERVICE if _LINE.search(text) else None
