"""SHA-256 of the generator's key and a block's number, which is always one block of 40 bytes (FIPS 180-4)."""

from math import isqrt

from referee.compiler.wasm.assembly import TABLE
from referee.compiler.wasm.kernel.machine import KEY, WORDS

_ROUNDS = 64
_PRIMES = [n for n in range(2, 312) if all(n % divisor for divisor in range(2, isqrt(n) + 1))]
_MASK = (1 << 32) - 1


def _cube_root(number: int) -> int:
    root: int = round(number ** (1 / 3)) + 1
    while root**3 > number:
        root -= 1
    return root


# The first 32 bits of the fractions of the primes' square roots, and of their cube roots.
_START = [isqrt(prime << 64) & _MASK for prime in _PRIMES[:8]]
ROUND_CONSTANTS = tuple(_cube_root(prime << 96) & _MASK for prime in _PRIMES[:_ROUNDS])


def _mixed(local: str, first: int, second: int, last: str) -> str:
    get = f"local.get ${local}"
    return f"{get} i32.const {first} i32.rotr {get} i32.const {second} i32.rotr i32.xor {get} {last} i32.xor"


def _round(index: int, constants: int) -> str:
    """The working variables change their parts from round to round, and the schedule is a ring of 16."""
    a, b, c, d, e, f, g, h = (f"s{(at - index) % 8}" for at in range(8))
    w0, w1, w9, w14 = (f"w{(index + at) % 16}" for at in (0, 1, 9, 14))
    return f"""
    local.get ${h} {_mixed(e, 6, 11, "i32.const 25 i32.rotr")} i32.add
    local.get ${g} local.get ${e} local.get ${f} local.get ${g} i32.xor i32.and i32.xor i32.add
    local.get $at i32.load offset={constants + 8 * index} i32.add local.get ${w0} i32.add local.tee ${h}
    local.get ${d} i32.add local.set ${d}
    local.get ${h} {_mixed(a, 2, 13, "i32.const 22 i32.rotr")} i32.add
    local.get ${a} local.get ${b} i32.and local.get ${c} local.get ${a} local.get ${b} i32.or i32.and i32.or
    i32.add local.set ${h}
    local.get ${w0} {_mixed(w1, 7, 18, "i32.const 3 i32.shr_u")} i32.add
    local.get ${w9} i32.add {_mixed(w14, 17, 19, "i32.const 10 i32.shr_u")} i32.add local.set ${w0}"""


def hash_block(constants: int) -> str:
    """`constants` is the address of the first of ROUND_CONSTANTS, which are a word each."""
    message = [f"i32.const 0 i32.load offset={TABLE + 8 * (KEY + index)}" for index in range(8)]
    message += ["local.get 0 i64.const 32 i64.shr_u i32.wrap_i64", "local.get 0 i32.wrap_i64"]
    message += [f"i32.const {padding}" for padding in (1 << 31, 0, 0, 0, 0, 8 * 40)]
    names = ["at", *(f"s{index}" for index in range(8)), *(f"w{index}" for index in range(16))]
    lines = [
        "(func $hash_block (param i64)",
        *(f"(local ${name} i32)" for name in names),
        *(f"{value} local.set $w{index}" for index, value in enumerate(message)),
        *(f"i32.const {value} local.set $s{index}" for index, value in enumerate(_START)),
        "loop $rounds",
        *(_round(index, constants) for index in range(16)),
        f"local.get $at i32.const {8 * 16} i32.add local.tee $at i32.const {8 * _ROUNDS} i32.lt_u br_if $rounds end",
    ]
    for index, value in enumerate(_START):
        total = f"local.get $s{index} i32.const {value} i32.add i64.extend_i32_u"
        lines.append(f"i32.const 0 {total} i64.store offset={TABLE + 8 * (WORDS + index)}")
    return "\n".join(lines) + ")"
