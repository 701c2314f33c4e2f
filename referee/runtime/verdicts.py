"""What a move's judge gives for an illegal move: `(verdict, index, detail)`."""

from typing import Final

# `index` is that of a parameter. The first: it is not where the move takes it from. The second: it fails its filter.
NOT_OFFERED: Final = "not_offered"
UNSUITED: Final = "unsuited"
# `index` is that of the parameter, and `detail` is its Choice.
BAD_PICKS: Final = "bad_picks"
# `index` is that of the requirement, and `detail` the values for its message.
REQUIREMENT: Final = "requirement"
# No judge gives this: it stands for a fault in the rules while they judged the move.
FAULTED: Final = "faulted"
