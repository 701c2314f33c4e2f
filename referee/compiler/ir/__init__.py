"""The intermediate form: typed, and tied to no back end. `from referee.compiler import ir` gives its nodes."""

from referee.compiler.ir.making import *  # noqa: F403
from referee.compiler.ir.nodes import *  # noqa: F403
from referee.compiler.ir.walking import *  # noqa: F403
