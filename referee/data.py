"""Plain data: the form in which views, events and descriptions leave the engine, and which JSON can hold."""

from typing import Any

Data = dict[str, Any]
