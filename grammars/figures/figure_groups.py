"""The primitives of figures.vlp that relate two figures, or that measure a drawing through groups of its figures."""

from functools import lru_cache
from statistics import mean

import figure_layouts

SAME_SHAPE = 0.09
"""Outlines that fit each other this well have the same shape."""

KINDS = {"triangles": "triangle", "quadrangles": "quadrangle", "circles": "circle"}


def within(one, other):
    return one.lies_in(other)


def same_shape(one, other):
    return figure_layouts.unlikeness(one, other) < SAME_SHAPE


def most(figures, measure):
    return max(_values(figures, measure), default=None)


def least(figures, measure):
    return min(_values(figures, measure), default=None)


def total(figures, measure):
    return sum(_values(figures, measure))


def spread(figures, measure):
    values = _values(figures, measure)
    return max(values) - min(values) if len(values) > 1 else None


def layout(figures, aspect):
    if aspect == "number":
        return len(figures)
    return getattr(figure_layouts, aspect.replace(" ", "_"))(figures) if figures else None


def most_among(figures, group, measure):
    return most(_members(tuple(figures), group), measure)


def least_among(figures, group, measure):
    return least(_members(tuple(figures), group), measure)


def layout_of(figures, group, aspect):
    return layout(_members(tuple(figures), group), aspect)


def share(figures, group):
    return len(_members(tuple(figures), group)) / len(figures) if figures else None


def contrast(figures, pair, measure):
    first, second = (_values(_members(tuple(figures), group), measure) for group in pair.split(" and "))
    return mean(first) - mean(second) if first and second else None


@lru_cache(32)
def _members(figures, group):
    holes = [hole for figure in figures for hole in figure.holes]
    inner = [figure for figure in figures if any(map(figure.lies_in, figures))]
    groups = {
        "filled figures": [figure for figure in figures if figure.is_filled],
        "outlined figures": [figure for figure in figures if not figure.is_filled],
        "inner figures": inner,
        "outer figures": [figure for figure in figures if figure not in inner],
        "holes": holes,
        "blots": [blot for figure in figures for blot in figure.blots],
        "figures with their holes": [*figures, *holes],
    }
    return groups[group] if group in groups else [figure for figure in figures if figure.kind == KINDS[group]]


def _values(figures, measure):
    return [value for value in map(measure, figures) if value is not None]
