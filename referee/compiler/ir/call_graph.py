"""Which functions call which."""

from collections.abc import Iterable

from referee.compiler.ir.nodes import Call, Completable, Function, Node
from referee.compiler.ir.operations import PURE
from referee.compiler.ir.walking import effects, walk


def callees(*roots: Node) -> list[Function]:
    calls = (node for node in walk(*roots) if type(node) is Call or type(node) is Completable)
    return list(dict.fromkeys(call.function if isinstance(call, Call) else call.judge for call in calls))


class CallGraph:
    """The given functions and all that they can reach, as their bodies are now."""

    def __init__(self, roots: Iterable[Function]) -> None:
        self.edges: dict[Function, list[Function]] = {}
        pending = list(roots)
        for function in pending:
            if function not in self.edges:
                self.edges[function] = callees(*function.body)
                pending += self.edges[function]

    def components(self) -> list[list[Function]]:
        """Groups of functions that call each other, callees first. This is Tarjan's algorithm, without recursion."""
        index: dict[Function, int] = {}
        low: dict[Function, int] = {}
        stack: list[Function] = []
        groups = []
        for root in self.edges:
            path = [] if root in index else [(root, iter(self.edges[root]))]
            while path:
                function, rest = path[-1]
                if function not in index:
                    index[function] = low[function] = len(index)
                    stack.append(function)
                callee = next(rest, None)
                if callee is None:
                    path.pop()
                    if path:
                        low[path[-1][0]] = min(low[path[-1][0]], low[function])
                    if low[function] == index[function]:
                        groups.append([stack.pop()])
                        while groups[-1][-1] is not function:
                            groups[-1].append(stack.pop())
                        low.update(dict.fromkeys(groups[-1], len(self.edges)))
                elif callee not in index:
                    path.append((callee, iter(self.edges[callee])))
                else:
                    low[function] = min(low[function], low[callee])
        return groups

    def is_recursive(self, group: list[Function]) -> bool:
        """Whether calls can go round one of the `components`."""
        return len(group) > 1 or group[0] in self.edges[group[0]]

    def note_effects(self) -> None:
        """Work out each function's `effects` anew."""
        for group in self.components():
            for function in group:
                function.effects = PURE
            shared = effects(*(statement for function in group for statement in function.body))
            for function in group:
                function.effects = shared
