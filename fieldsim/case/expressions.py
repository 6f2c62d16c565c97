"""Arithmetic expressions of a case's parameters. They are parsed and walked, and never run as Python."""

import ast
import difflib
import graphlib
import keyword
import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from fieldsim.errors import InputError

MAX_LENGTH = 300
CONSTANTS = {"pi": math.pi, "e": math.e}
_OF_MATH = ("sqrt", "exp", "log", "sin", "cos", "tan", "atan", "radians", "hypot", "floor", "ceil")
FUNCTIONS: dict[str, Callable[..., float]] = {"abs": abs, "min": min, "max": max, "round": round}
FUNCTIONS |= {name: getattr(math, name) for name in _OF_MATH}
OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
ALLOWED = f"Use numbers with a decimal point and no unit, parameters, + - * / ^, brackets, and {', '.join(FUNCTIONS)}."

Expression = float | str


def evaluated(expression: Expression, values: Mapping[str, float]) -> float:
    """Return the value of a number or an expression, given the values of the names that it may use."""
    if not isinstance(expression, str):
        return expression
    try:
        value = _value_of(_parsed(expression), {**CONSTANTS, **values})
    except InputError as error:
        raise InputError(f"{expression!r} {error}") from None
    except ZeroDivisionError:
        raise InputError(f"{expression!r} divides by zero.") from None
    except TypeError:
        raise InputError(f"{expression!r} gives a function the wrong number of values.") from None
    except (ValueError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{expression!r} has no finite value.")
    return value


def names_in(expression: Expression) -> set[str]:
    """Return the names that an expression uses. One that cannot be parsed has none."""
    try:
        nodes = ast.walk(_parsed(expression)) if isinstance(expression, str) else ()
        return {node.id for node in nodes if isinstance(node, ast.Name)}
    except InputError:
        return set()


def parameter_values(parameters: Mapping[str, Expression]) -> dict[str, float]:
    """Return the value of each parameter. One may be an expression of the others, in any order."""
    for name in parameters:
        if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
            raise InputError(
                f"parameters: {name!r} cannot be used as a name in an expression. Choose another, of the letters "
                "a to z, digits and underscores."
            )
    needs = {name: names_in(each) & parameters.keys() for name, each in parameters.items()}
    values: dict[str, float] = {}
    try:
        for name in graphlib.TopologicalSorter(needs).static_order():
            values[name] = evaluated(parameters[name], dict.fromkeys(parameters, math.nan) | values)
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise InputError(
            f"parameters.{cycle[0]} depends on itself, in the cycle {' → '.join(cycle)}. Give one of these a number."
        ) from None
    except InputError as error:
        raise InputError(f"parameters.{name}: {error}") from None
    return {name: values[name] for name in parameters}


@lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"is longer than the limit of {MAX_LENGTH} characters. Split it into several parameters.")
    if not set(text).isdisjoint("#\\'\""):
        raise InputError(f"is no arithmetic expression. {ALLOWED}")
    plain = " ".join(text.split()).replace("^", "**").replace("−", "-")
    try:
        return ast.parse(plain, mode="eval").body
    except (SyntaxError, ValueError):
        raise InputError(f"is no arithmetic expression. {ALLOWED}") from None


def _value_of(node: Any, values: Mapping[str, float]) -> float:
    match node:
        case ast.Constant(value) if type(value) in (int, float):
            return float(value)  # type: ignore[arg-type]
        case ast.Name(name) if name in values:
            return values[name]
        case ast.Name(name):
            own = [each for each in values if each not in CONSTANTS]
            nearest = difflib.get_close_matches(name, own, 1)
            hint = f"Did you mean {nearest[0]}?" if nearest else "Add it to [parameters]."
            raise InputError(f"uses {name}, which is no parameter. {hint}")
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](_value_of(operand, values))
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](_value_of(left, values), _value_of(right, values))
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            return float(FUNCTIONS[name](*(_value_of(each, values) for each in arguments)))
    raise InputError(f"is no arithmetic expression. {ALLOWED}")
