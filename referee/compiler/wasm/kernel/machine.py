"""What the kernel is given: the words of the table, facts about the game, and the machine's own operations."""

from collections.abc import Callable
from typing import Any, Final, NoReturn, TypeVar

# A tuple, or any value at all.
Items = Any
Word = Any
_Function = TypeVar("_Function", bound=Callable[..., Any])

NONE: Final = -(1 << 63)
# A pointer is an address with this added. No number is as large.
POINTER: Final = 1 << 62
LARGEST: Final = 1 << 61
LOW_HALF: Final = (1 << 32) - 1
# Multiplying by this spreads numbers evenly.
GOLDEN: Final = 0x61C8864680B583EB

# Memory holds the scratch stack, which grows down to address 0 and traps there; then the table, constants and the heap.
STACK_BYTES: Final = 4 << 20
HEAP_BYTES: Final = 128 << 20
PAGE: Final = 1 << 16
# Bytes after the heap that may be read and written by the way.
SLACK: Final = 64
# Passes through loops from one decision to the next.
MOST_WORK: Final = 500_000_000

# Why code is being left: the rules went wrong, or they ended the game.
FAULT: Final = 1
OVER: Final = 2

# The first words of the table. The pause is as in runtime/program.py. In an aborted game, LINE numbers the fault's.
FRAME, ASKED, LISTED, DECISION, CONTEXT, RESULT, LINE, DECISIONS = range(8)
# These are as in runtime/slots.py. HINTED says whether a hint was ever given.
DEPTH, USED, ACTIVE, DIRTY, ARMED, PEEKED, HELD, HINTED = range(8, 16)
# The generator: the number of the block that WORDS has, and that block and the key as eight numbers of 32 bits each.
BLOCK, WORDS, KEY, FIRST_FREE = 16, 17, 25, 33

# The parts of a family of zones. HOLDS and DOWN are by print, or None. AUDIENCES is by seat, and then for no seat.
BITS, RESETS, HOLDS, DOWN, VISIBILITY, IN_PLAY, BASE, OWNER, AUDIENCES = range(9)
PUBLIC, PRIVATE, HIDDEN, SHUFFLED = range(4)
OF_TABLE, OF_SEAT, OF_CARD = range(3)

table: Items = None


class Registers:
    """What belongs to the module, and not to one world."""

    # Pointers: where the heap starts, its first free word, how far it may grow unasked, and where it is next collected.
    heap: Word
    top: Word
    end: Word
    crowded: Word
    # The address of the scratch stack's last word.
    stack: int
    # 0, FAULT or OVER, and the line that was running.
    leaving: int
    line: int
    steps: int
    work: int
    # Each world's table or None, the world that is in `table` now, and where to look for a free number.
    worlds: Items
    current: Word
    vacant: int
    # How many words of the random policy's block were used.
    twisted: int


m = Registers()


class Facts:
    """What is fixed for one game. `facts.py` works these out."""

    SEATS: int
    CARDS: int
    # Tells this module's worlds from those of any other.
    STAMP: int
    # The table's size in words, and what it holds before play.
    SIZE: int
    INITIAL: Items
    # Whether play depends on who knows what, and whether moving a card can change it.
    TRACKED: bool
    CHANGES: bool

    # Where columns start in the table. One that the game does not have is at 0.
    SEALED: int
    PICKING: int
    ZONES: int
    WHERE: int
    KNOWN: int
    PRINTS: int
    TRUE_PRINTS: int
    OWNERS: int
    FACES: int
    LASTING: int
    PENDING: int
    SERIAL: int
    EARLIER: int
    # The first and the end of each stretch that a new game puts back.
    FRESH: Items

    # By zone. PILE is where a shuffled zone counts its placed cards, at the top and at the bottom, and otherwise 0.
    FAMILY: Items
    HOST: Items
    SEAT: Items
    PILE: Items
    # The first zone of each family that cards have, and the engine's own zones.
    HOSTED: Items
    NOWHERE: int
    NEW: int
    # By card: the win conditions that read where it lies, and the first copy of its design.
    CARD_BITS: Items
    NAME: Items
    FIRST_SPARE: int
    # For each declared variable of cards: its column, the first zone of its family or None, whether its first value
    # comes from the print, and which prints have it.
    CARD_VARIABLES: Items
    # By the line of an effect: whether it lasts, and which of the values that it keeps are cards.
    LASTS: Items
    KEPT_CARDS: Items
    # Pairs of an attribute that hints show, and its value for each print.
    HINTS: Items

    # By move: where its picks stand or 0, whether a requirement reads them, and the shape of its arguments.
    PICKS_AT: Items
    CHECKS_PICKS: Items
    SHAPE: Items
    # By decision: its default move or None, and whether any of its moves picks several things.
    DEFAULT: Items
    HAS_CHOICE: Items
    # The random policy's 624 numbers. Only this tuple and the next ever change.
    TWISTER: Items
    # To compare rules, and otherwise 0: by card, the seats that drew it; by zone, whether leaving it is a draw.
    DRAWERS: Items = 0
    DRAWS_FROM: Items = 0


game = Facts()


def inline(function: _Function) -> _Function:
    """Marks a function that is written out wherever it is called. Few runtimes would do that themselves."""
    return function


# Each of these is a few instructions: see kernel_writer.py.


def fail() -> NoReturn:
    """Leave every function up to the next `attempt`, as the rules have gone wrong."""
    raise NotImplementedError


def beyond() -> NoReturn:
    """Trap. The rules need more work, memory or digits than a module has, and only the Python engine can go on."""
    raise NotImplementedError


def attempt(call: Word) -> Word:
    """The value of a call. If the call was left early, the caller goes on all the same, with `m.leaving` set."""
    raise NotImplementedError


def push(value: Word) -> None:
    raise NotImplementedError


def load(address: Word) -> Word:
    raise NotImplementedError


def store(address: Word, value: Word) -> None:
    raise NotImplementedError


def copy_bytes(to: Word, source: Word, count: int) -> None:
    raise NotImplementedError


def grow_memory(pages: int) -> int:
    """How many pages there were, or -1."""
    raise NotImplementedError


def hash_block(number: int) -> None:
    """Fill WORDS with the SHA-256 of KEY and this number."""
    raise NotImplementedError


def scaled(fraction: int, count: int) -> int:
    """`floor(fraction / 2**53 * count)`, rounded as floats are."""
    raise NotImplementedError


# These are the game's own code.


def main() -> Word:
    raise NotImplementedError


def resume(frame: Items, answer: Word) -> Word:
    """Run a continuation. It gives the next frame, or fills in the pause or the result and gives None."""
    raise NotImplementedError


def judge(seat: int, move: Items, context: Items) -> Word:
    """None if the move's requirements allow it."""
    raise NotImplementedError


def estimated(seat: int) -> Word:
    """A tuple of the rules' estimate, or None."""
    raise NotImplementedError
