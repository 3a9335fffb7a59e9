"""Sphinx's settings for the manual."""

from sphinx.addnodes import document, pending_xref
from sphinx.application import Sphinx

project = "exactnn"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
myst_heading_anchors = 3
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_default_options = {
    "members": True,
    # Members come from the package's own base classes too, but not from these.
    "inherited-members": "BaseException, Mapping, Sequence, tuple",
    # These are for the package's other modules, and are no part of the interface.
    "exclude-members": "cone, cut, extent, is_small, keeping, of_bounds, of_forms, of_formula, "
    "of_graph, of_pieces, of_row, of_rows, outputs_at, refuse_smooth, starts",
}
# The usual style takes the first name of "low, high : Fraction" for a type, and tries to link it.
napoleon_custom_sections = [("Attributes", "params_style")]
html_show_copyright = False


def link_types_only_to_classes(app: Sphinx, doctree: document) -> None:
    """Keep a word in a type such as ``(low, high)`` from matching some class's attribute."""
    for reference in doctree.findall(pending_xref):
        is_type = (reference.get("refdomain"), reference.get("reftype")) == ("py", "class")
        if is_type and reference["reftarget"].islower():
            reference.attributes.pop("refspecific", None)


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", link_types_only_to_classes)
