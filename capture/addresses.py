"""A stream's address as it may be shown and stored."""

import re

HARMLESS = re.compile(r"(?i)(cam|camera|ch|chn|channel|profile|stream|subtype)=[\w-]{1,12}")
SECRET_IN_PATH = re.compile(r"(?i)(pass\w*?|pwd|token|key|auth)=.*?(?=[&;/]|_channel=|$)")


def without_secrets(address: str) -> str:
    """Passwords come before the last @, in the query, or under their name in the path.

    What tells one recorder's cameras apart stays. The address may be mistyped, and a file's name is left alone.
    """
    scheme, slashes, rest = address.partition("://") if "://" in address else ("", "", address)
    if not slashes and not re.search(r"(?s)\w\w:.*@", rest):
        return address
    place, _, query = rest.rpartition("@")[2].partition("?")
    kept = "&".join(filter(HARMLESS.fullmatch, query.split("&")))
    return scheme + slashes + SECRET_IN_PATH.sub(r"\1=", place) + f"?{kept}" * bool(kept)
