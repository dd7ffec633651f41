"""Arithmetic on sizes that depend on the shapes of a model's inputs.

Runs under a release's own Python, 3.7 at the oldest. A result that depends on no input is a plain int. The terms are
those that `guards.size_at` evaluates at call time.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Union


class Unproven(Exception):
    """Why an engine cannot be trusted with a graph, as a sentence."""


@dataclass(frozen=True)
class OpenSize:
    terms: tuple[tuple[int, tuple[Any, ...]], ...]

    def __add__(self, other: Size) -> Size:
        return _sum([*self.terms, *terms_of(other)])

    def __mul__(self, other: Size) -> Size:
        return _sum((a * b, ours + theirs) for a, ours in self.terms for b, theirs in terms_of(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, divisor: Size) -> Size:
        if isinstance(divisor, OpenSize):
            return _divided_exactly(self, divisor)
        if divisor < 1:
            raise Unproven("The model divides a size by a number that is not positive.")
        whole = _sum((coefficient // divisor, factors) for coefficient, factors in self.terms)
        rest = _sum((coefficient % divisor, factors) for coefficient, factors in self.terms)
        if isinstance(rest, int):
            return whole
        return whole + OpenSize(((1, (("quotient", rest.terms, int(divisor)),)),))

    def __rfloordiv__(self, _dividend: int) -> Size:
        raise Unproven("The model divides by a size that is open.")

    __rmod__ = __rfloordiv__

    def __mod__(self, divisor: Size) -> Size:
        return self - self // divisor * divisor


Size = Union[int, OpenSize]


def axis_of_input(number: int, axis: int) -> OpenSize:
    return OpenSize(((1, (("axis", number, axis),)),))


def terms_of(size: Size) -> tuple[tuple[int, tuple[Any, ...]], ...]:
    return size.terms if isinstance(size, OpenSize) else ((int(size), ()),)


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def _sum(terms: Iterable[tuple[int, tuple[Any, ...]]]) -> Size:
    """In one canonical form, so that sizes that are written alike are equal."""
    coefficients: dict[tuple[Any, ...], int] = collections.defaultdict(int)
    for coefficient, factors in terms:
        coefficients[tuple(sorted(factors, key=repr))] += int(coefficient)
    left = sorted(((coefficient, factors) for factors, coefficient in coefficients.items() if coefficient), key=repr)
    if any(factors for _coefficient, factors in left):
        return OpenSize(tuple(left))
    return sum(coefficient for coefficient, _factors in left)


def _divided_exactly(dividend: OpenSize, divisor: OpenSize) -> Size:
    """By a single term, whose factors are in every term of the dividend."""
    coefficient, factors = divisor.terms[0]
    taken = collections.Counter(factors)
    if len(divisor.terms) > 1 or any(taken - collections.Counter(own) for _each, own in dividend.terms):
        raise Unproven("The model divides by a size that is open.")
    return _sum((each, tuple((collections.Counter(own) - taken).elements())) for each, own in dividend.terms) // (
        coefficient
    )
