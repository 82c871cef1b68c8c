"""Arithmetic on named parameters, such as ``4 * N * T`` or ``T2 < T1``, over whole arrays of draws."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.wording import listed, quoted
from coalescent.errors import InputError

# An expression within a model's text. A colon marks one of YAML's own mappings.
BLANK = re.compile(r"\{([^{}:]+)\}")
FUNCTIONS: dict[str, np.ufunc] = {
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "round": np.rint,
    "min": np.minimum,
    "max": np.maximum,
}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


@lru_cache(maxsize=4096)
def _parse(text: str) -> ast.expr:
    return ast.parse(text.strip(), mode="eval").body


def names_in(text: str) -> set[str]:
    """Returns the parameters that an expression uses."""
    try:
        nodes = list(ast.walk(_parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _unreadable(text) from None
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}


def evaluate(text: str, values: Mapping[str, Floats], count: int) -> Floats:
    """Returns the value for each of ``count`` draws. A comparison is 1 where it holds and 0 elsewhere."""

    def walk(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                result: Any = number
            case ast.Name(name):
                if name not in values:
                    raise InputError(
                        f"{name} has no prior and is not derived; the parameters are {listed(list(values))}"
                    )
                result = values[name]
            case ast.UnaryOp(sign, operand):
                result = OPERATORS[type(sign)](walk(operand))
            case ast.BinOp(left, operator, right):
                result = OPERATORS[type(operator)](walk(left), walk(right))
            case ast.BoolOp(connective, parts):
                result = reduce(OPERATORS[type(connective)], map(walk, parts))
            case ast.Compare(first, relations, rest):
                terms = [walk(term) for term in (first, *rest)]
                holds = (OPERATORS[type(each)](*terms[i : i + 2]) for i, each in enumerate(relations))
                result = reduce(np.logical_and, holds)
            case ast.Call(ast.Name(name), arguments, []) if len(arguments) == FUNCTIONS[name].nin:
                result = FUNCTIONS[name](*map(walk, arguments))
            case _:
                raise SyntaxError
        return np.asarray(result, float)

    try:
        with np.errstate(all="ignore"):
            return np.broadcast_to(walk(_parse(text)), count)
    except InputError:
        raise
    except (SyntaxError, KeyError, ValueError, OverflowError, RecursionError, MemoryError):
        raise _unreadable(text) from None


def name_blanks(line: str) -> tuple[str, dict[str, str]]:
    """Returns an ``ms`` line with a number or a plain name in each blank, and each name's expression."""
    names: dict[str, str] = {}

    def rename(blank: re.Match[str]) -> str:
        text = blank[1].strip()
        if not names_in(text):
            return repr(float(evaluate(text, {}, 1)[0])).removesuffix(".0")
        # The simulator's messages show the name, so it is the expression written as one word.
        name = "".join(text.split())
        names[name] = text
        return f"{{{name}}}"

    return BLANK.sub(rename, line), names


def check_requirements(requirements: Iterable[str], values: Mapping[str, Floats], count: int) -> None:
    for text in requirements:
        if not evaluate(text, values, count).all():
            raise InputError(
                f"the demes model needs {text}, which its parameters can break; add a constraint"
            )


def _unreadable(text: str) -> InputError:
    return InputError(
        f"{quoted(text)} cannot be read; use numbers, parameters, + - * / **, < <= > >=, and, or, and "
        f"{listed(list(FUNCTIONS))}"
    )
