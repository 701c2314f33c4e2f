"""The verifier, which every test's games pass after each pass, and the Python that each operation is spelled as."""

from itertools import product

import pytest

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.compiler.ir.verifier import Malformed, verify
from referee.compiler.passes import pipeline
from referee.compiler.python.spelling import EXPRESSIONS, STATEMENTS
from referee.game import Source
from referee.runtime import primitives
from referee.runtime.budget import RuleFault
from referee.runtime.types import BOOL, INT, SEAT, list_of, optional
from tests.compiler.writing import game_of

TOP = Source("mine", "").place(1, 1)
N, MAYBE = ir.Local("n", INT), ir.Local("maybe", optional(INT))
ONE = ir.number(1)


def verified(*body, gone=()):
    module = Module(TOP)
    module.function("it", TOP, [N, MAYBE]).body = body
    verify(module, "a pass", gone)


def test_well_formed_code_passes():
    need = ir.apply(ops.NEED, ir.use(MAYBE), ir.text("maybe"), of=INT, place=TOP)
    verified(ir.Let(ir.Local("sum", optional(INT)), ir.apply(ops.ADD, ir.use(N), need)), ir.Loop((ir.Break(),)))


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        (ir.Do(ir.apply(ops.ADD, ONE, ir.use(MAYBE))), r"an operand is Int\?, where Int is wanted"),
        (ir.Do(ir.apply(ops.ADD, ONE)), "count of operands"),
        (ir.Do(ir.apply(ops.EQUAL, ONE, ir.Const(0, SEAT))), "an operand is Seat"),
        (ir.Do(ir.apply(ops.FIRST, ir.Const((1,), list_of(INT)), of=INT)), r"this gives Int\?, not Int"),
        (ir.Do(ir.apply(ops.DIVIDE, ONE, ONE)), "can fail, and has no place"),
        (ir.Do(ir.Lookup((True,), ir.use(MAYBE))), "cannot index a table"),
        (ir.Do(ir.Const(None, INT)), "this is not Int"),
        (ir.Do(ir.use(ir.Local("stray", INT))), "not in scope"),
        (ir.when(ir.use(N)), "this is Int, where Bool is wanted"),
        (ir.Assign(N, ONE), "cannot be changed"),
        (ir.Break(), "no loop to leave"),
        (ir.Yield(ONE), "no fold to take this"),
        (ir.Do(ir.Fold("any", (ir.Yield(ONE),), BOOL)), "this is Int, where Bool is wanted"),
        (ir.Do(ir.Fold("sum", (ir.Return(),), INT)), "cannot stand in a fold"),
        (ir.Do(ir.Try(ir.apply(ops.SURE_ROLL, ONE))), "chance cannot be taken back"),
        (ir.Return(ONE), "the function gives void"),
        (ir.CheckWins(), "should have replaced"),
    ],
)
def test_the_verifier_names_what_is_malformed(statement, problem):
    with pytest.raises(Malformed, match=f"after a pass, in f1<it>.*{problem}"):
        verified(statement, gone=[ir.CheckWins])


def test_a_pass_that_breaks_a_tests_game_is_named(monkeypatch):
    def breaking(module):
        module.main.body = (ir.Break(),)

    monkeypatch.setattr(pipeline, "hoist", breaking)
    with pytest.raises(Malformed, match="after hoisting"):
        game_of("rule main: nothing")


def test_every_operation_is_spelled_once():
    assert sorted(map(repr, [*EXPRESSIONS, *STATEMENTS])) == sorted(map(repr, ops.ALL))


NUMBERS = [-7, 0, 1, 2, 10**15, 10**15 + 1]
SAMPLES = {"int": NUMBERS, "any": NUMBERS, "zone": [0, 3], "bool": [False, True], "text": ["it"]}
SAMPLES |= {"list": [(), (2,), (1, 2, 1)], "optional": [None, 0, 2], "table": [{2: 5}]}


def outcome(function, operands):
    try:
        return repr(function(*operands))
    except RuleFault as fault:
        return f"fails: {fault}"


@pytest.mark.parametrize("operation", [one for one in ops.ALL if one.evaluate], ids=repr)
def test_an_operations_python_means_what_its_definition_says(operation):
    names = [f"a{index}" for index in range(len(operation.params))]
    spelled = eval(
        f"lambda {', '.join(names)}: {EXPRESSIONS[operation].format(*names, t='t', at='')}", vars(primitives).copy()
    )
    cases = list(product(*(SAMPLES[param.form] for param in operation.params)))
    cases = [case for case in cases if operation not in (ops.QUOTIENT, ops.REMAINDER) or case[1]]
    cases += [(tuple(range(30)), 15)] * (operation is ops.SUBSETS)
    outcomes = [outcome(operation.evaluate, operands) for operands in cases]
    assert [outcome(spelled, operands) for operands in cases] == outcomes
    assert any(one.startswith("fails") for one in outcomes) == bool(operation.effects & ops.Effect.FAILS)
