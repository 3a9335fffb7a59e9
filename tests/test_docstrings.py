"""``help()`` is enough to use any public name."""

import dataclasses
import inspect
import re
from functools import cached_property

import pytest

import exactnn as xn


def public_items(module=xn, prefix=""):
    for name in module.__all__:
        item = getattr(module, name)
        if inspect.ismodule(item):
            yield from public_items(item, f"{name}.")
        elif callable(item):
            yield prefix + name, item


def members(cls):
    for name in dir(cls):
        home = next(base for base in cls.__mro__ if name in vars(base))
        if name[0] != "_" and home.__module__.startswith("exactnn"):
            yield name, inspect.getattr_static(cls, name)


def section(item, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=\n\n\w[\w ]*\n-+\n|\Z)", inspect.getdoc(item), re.M | re.S
    )
    return found[1] if found else ""


def described(text):
    """The names that are followed by an indented description."""
    heads = re.findall(r"^([*\w][*\w, ]*)(?: : .*)?\n    \S", text, re.M)
    return {name.strip("* ") for head in heads for name in head.split(",")}


def parameters(function):
    return [p for p in inspect.signature(function).parameters.values() if p.name != "self"]


def check_parameters(function, documented):
    given = parameters(function)
    assert {p.name for p in given} <= described(section(documented, "Parameters"))
    assert [p.name for p in given if re.search(r"\bAny\b", str(p.annotation))] == []


ITEMS = dict(public_items())
FUNCTIONS = {name: item for name, item in ITEMS.items() if not inspect.isclass(item)}
CLASSES = {
    name: item
    for name, item in ITEMS.items()
    if inspect.isclass(item) and not issubclass(item, BaseException)
}
METHODS = {
    f"{name}.{member}": getattr(cls, member)
    for name, cls in CLASSES.items()
    for member, value in members(cls)
    if isinstance(value, staticmethod | classmethod) or inspect.isfunction(value)
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_explains_its_parameters_and_its_result_with_an_example(name):
    function = FUNCTIONS[name]
    check_parameters(function, function)
    returns_nothing = inspect.signature(function).return_annotation in (None, "None")
    assert returns_nothing or section(function, "Returns") or section(function, "Yields")
    assert ">>>" in section(function, "Examples")


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_explains_its_fields_with_an_example(name):
    cls = CLASSES[name]
    fields = getattr(cls, "_fields", ())
    if dataclasses.is_dataclass(cls):
        fields = [field.name for field in dataclasses.fields(cls) if field.name[0] != "_"]
    assert set(fields) <= described(section(cls, "Attributes") + "\n" + section(cls, "Parameters"))
    if "__init__" in vars(cls) and cls.__init__.__code__.co_filename != "<string>":
        check_parameters(cls.__init__, cls)
    listed = described(section(cls, "Attributes"))
    for member, value in members(cls):
        if isinstance(value, property | cached_property):
            assert inspect.getdoc(getattr(cls, member)) or member in listed, member
    assert ">>>" in section(cls, "Examples")


@pytest.mark.parametrize("name", METHODS)
def test_a_method_has_a_docstring_that_names_its_parameters(name):
    text = inspect.getdoc(METHODS[name]) or ""
    assert text
    for parameter in parameters(METHODS[name]):
        assert re.search(rf"\b{parameter.name}\b", text), parameter.name
