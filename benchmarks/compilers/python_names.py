"""Lists what a Python file defines and where its names stand. It resolves none of them."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Position:
    path: str
    line: int
    column: int


@dataclass(frozen=True)
class Binding:
    """`owner` is the file or the class. `rank` is lowest for the binding that defines the name."""

    owner: str
    name: str
    kind: str
    at: Position
    rank: int
    local: bool


@dataclass(frozen=True)
class Scope:
    """`cls` and `receiver` are the enclosing method's class and first parameter."""

    kind: str
    owner: str
    local: bool = False
    cls: str = ""
    receiver: str = ""


class Names(ast.NodeVisitor):
    def __init__(self, path: str, text: str) -> None:
        self.bindings: list[Binding] = []
        self.bare: dict[str, list[Position]] = defaultdict(list)
        self.qualified: dict[str, list[Position]] = defaultdict(list)
        self.quoted: list[tuple[str, int]] = []
        self.imported: set[str] = set()
        self.aliases: list[tuple[str, str]] = []
        self.bases: list[tuple[str, Position]] = []
        self._path, self._lines = path, text.split("\n")
        self._scope = Scope("module", path)
        self.visit(ast.parse(text))

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        at = self._after_keyword(node)
        symbol = f"{at.path}:{at.line}"
        self._bind(node.name, "type", at)
        for base in node.bases:
            named = base.value if isinstance(base, ast.Subscript) else base
            if isinstance(named, ast.Name | ast.Attribute):
                self.bases.append((symbol, self._last_name(named)))
        self._visit_all(*node.decorator_list, *node.bases, *node.keywords)
        self._enter(Scope("class", symbol, self._scope.local), *node.body)

    def visit_FunctionDef(self, node: Function) -> None:
        outer, decorators = self._scope, [ast.unparse(each) for each in node.decorator_list]
        kind = "method" if outer.kind == "class" else "function"
        stub = any(each.endswith("overload") for each in decorators)
        self._bind(node.name, kind, self._after_keyword(node), rank=int(stub))
        self._visit_all(*node.decorator_list, node.args, node.returns)
        self._note_quoted(node.returns)
        cls, receiver = outer.cls, outer.receiver
        if kind == "method" and "staticmethod" not in decorators:
            first = [*node.args.posonlyargs, *node.args.args][:1]
            cls, receiver = outer.owner, first[0].arg if first else ""
        self._enter(Scope("function", "", True, cls, receiver), *node.body)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_comprehension(self, node: ast.comprehension) -> None:
        self._enter(Scope("function", "", True), node.target, node.iter, *node.ifs)

    def visit_Name(self, node: ast.Name) -> None:
        at = self._last_name(node)
        self.bare[node.id].append(at)
        if isinstance(node.ctx, ast.Store):
            variable = "constant" if node.id.isupper() else "variable"
            self._bind(node.id, "field" if self._scope.kind == "class" else variable, at)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        at, scope = self._last_name(node), self._scope
        self.qualified[node.attr].append(at)
        own = isinstance(node.value, ast.Name) and node.value.id == scope.receiver
        if own and isinstance(node.ctx, ast.Store):
            self.bindings.append(Binding(scope.cls, node.attr, "field", at, rank=2, local=False))
        self.visit(node.value)

    def visit_keyword(self, node: ast.keyword) -> None:
        if node.arg:
            self.qualified[node.arg].append(self._position(node.lineno, node.col_offset))
        self.visit(node.value)

    def visit_alias(self, node: ast.alias) -> None:
        self.imported.add(node.asname or node.name)
        self.qualified[node.name].append(self._position(node.lineno, node.col_offset))
        if node.asname:
            self.aliases.append((node.name, node.asname))

    def visit_arg(self, node: ast.arg) -> None:
        self._note_quoted(node.annotation)
        self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._note_quoted(node.annotation)
        self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        if isinstance(node.targets[0], ast.Name) and node.targets[0].id == "__all__":
            self._note_quoted(node.value)
        self.generic_visit(node)

    def visit_Global(self, node: ast.Global) -> None:
        self.quoted += [(name, node.lineno) for name in node.names]

    def _note_quoted(self, node: ast.expr | None) -> None:
        """A quoted annotation or `__all__` is a string to some tools, and code to others."""
        for each in ast.walk(node) if node else ():
            if isinstance(each, ast.Constant) and isinstance(each.value, str):
                self.quoted += [(word, each.lineno) for word in re.findall(r"\w+", each.value)]

    def _bind(self, name: str, kind: str, at: Position, rank: int = 0) -> None:
        scope = self._scope
        if scope.kind != "function" or kind == "type":
            owner = scope.owner or f"{at.path}:{at.line}:local"
            self.bindings.append(Binding(owner, name, kind, at, rank, scope.local))

    def _enter(self, scope: Scope, *nodes: ast.AST) -> None:
        outer, self._scope = self._scope, scope
        self._visit_all(*nodes)
        self._scope = outer

    def _visit_all(self, *nodes: ast.AST | None) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def _after_keyword(self, node: Function | ast.ClassDef) -> Position:
        keyword = re.search(r"(def|class)\s+", self._lines[node.lineno - 1])
        return Position(self._path, node.lineno, keyword.end() if keyword else 0)

    def _last_name(self, node: ast.Name | ast.Attribute) -> Position:
        name = node.id if isinstance(node, ast.Name) else node.attr
        return self._position(node.end_lineno or 0, (node.end_col_offset or 0) - len(name.encode()))

    def _position(self, line: int, offset: int) -> Position:
        """`ast` counts bytes, and the compilers count characters."""
        before = self._lines[line - 1].encode()[:offset]
        return Position(self._path, line, len(before.decode(errors="ignore")))
