"""The names of the types of columns. The client reads them without Arrow."""

from typing import Literal

ColumnType = Literal["number", "text", "boolean", "time", "vector", "list", "dict"]
