"""The pages of a listing. A page token is the key of the last row on the page before."""

import re
from typing import Protocol

from referee.service.failures import Invalid

_USUAL_SIZE = 100


class PagedRequest(Protocol):
    page_size: int
    page_token: str


def page_of(request: PagedRequest, largest: int = 1_000) -> tuple[int, int]:
    """That key, or 0 for the first page, and the size of the page."""
    if not re.fullmatch("[0-9]{0,18}", request.page_token):
        raise Invalid("`page_token` must be the `next_page_token` of an earlier page.")
    return int(request.page_token or 0), min(request.page_size or _USUAL_SIZE, largest)
