"""Telling a URL from the name of a file, without loading any client."""

import os
import re


def is_url(source: str) -> bool:
    return bool(re.match(r"(?i)\s*(jdbc:|[a-z][\w+.-]*://)", source))


def is_hiveserver(source: str) -> bool:
    return bool(re.match(r"(?i)\s*(jdbc:hive2?:|hive2?://)", source))


def lacks_scheme(source: str) -> bool:
    """Whether what is no URL was meant as one. It may hold a password, so no message may repeat it."""
    like_url = re.search(r"(?i):.*@|://|password=|^[\w.-]+:\d+(?:/|$)", source)
    return bool(like_url) and not os.path.exists(source)  # noqa: PTH110 (never raises)
