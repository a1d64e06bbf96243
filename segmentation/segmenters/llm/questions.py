"""One request about one window, and what counts as a valid answer to it."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any


class InvalidAnswer(Exception):
    """The message names the fault in our words and never quotes the reply."""


@dataclass(frozen=True, eq=False)
class Question:
    window: range
    destination: str
    request: dict[str, Any]
    """The body of a Chat Completions request."""
    key: str
    """The one field of the answer."""
    check: Callable[[Any], list[Any]]
    """Turns that field into a value for each gap or utterance, or raises `InvalidAnswer`."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.destination, self.request]).encode()).hexdigest()

    @property
    def prompt(self) -> str:
        return "\n".join(message["content"] for message in self.request["messages"])

    @property
    def tokens(self) -> int:
        """A rough size: numbers, names and quotation marks bring a transcript to three bytes a token."""
        return len(self.prompt.encode()) // 3

    def accept(self, content: str) -> str:
        """The valid answer in a reply, as JSON, without anything else that the reply holds."""
        fenced = re.fullmatch(r"\s*```(?:json)?(.*)```\s*", content, re.DOTALL | re.IGNORECASE)
        try:
            reply = json.loads(fenced[1] if fenced else content)
        except (ValueError, RecursionError):
            raise InvalidAnswer("the reply was malformed: it was not JSON") from None
        if not isinstance(reply, dict) or self.key not in reply:
            raise InvalidAnswer(f"the reply was malformed: it had no {self.key}")
        self.check(reply[self.key])
        return json.dumps({self.key: reply[self.key]})

    def values(self, answer: str) -> list[Any]:
        return self.check(json.loads(answer)[self.key])
