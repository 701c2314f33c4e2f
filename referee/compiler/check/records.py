"""Records: reading a field, and making a copy with one field changed."""

from referee.compiler import ir
from referee.compiler.check.symbols import Symbols
from referee.syntax import tree


def declare_records(symbols: Symbols) -> None:
    """Each is checked when its name is first used as a type. This finds the mistakes in the others."""
    for entry in symbols.linked.each(tree.Record):
        with symbols.report:
            symbols.record(entry)


def field(record: ir.Expr, name: str) -> ir.Expr | None:
    fields = record.type.fields
    return ir.Part(record, fields.index(name)) if name in fields else None


def with_field(record: ir.Local, index: int, value: ir.Expr) -> ir.Expr:
    parts = (value if at == index else ir.Part(ir.use(record), at) for at in range(len(record.type.parts)))
    return ir.NewRecord(tuple(parts), record.type)
