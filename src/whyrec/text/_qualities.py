"""English words for what an item is made of, and for what only colours its description.

The lists are model-labelled. They are closed, as a tagger's adjectives include "compatible",
"refurbished" and "miniature", on which it depends what an item is.
"""

MATERIALS = frozenset(
    """
acrylic alloy aluminium aluminum bamboo beech birch brass bronze canvas carbon cardboard cashmere
cedar cement ceramic chrome clay concrete copper cork cotton crystal denim diecast enamel fabric
felt fiberglass flannel fleece foam fur glass gold granite hardwood hemp iron jute lace latex
leather linen mahogany maple marble melamine mesh metal microfiber nickel nylon oak paper pewter
pine plastic platinum plush plywood polyester polypropylene porcelain pvc rattan resin rubber satin
silicone silk silver slate spandex stainless steel stone stoneware straw suede teak terracotta tin
titanium velvet vinyl walnut wax wicker wood wooden wool woolen woollen zinc
""".split()
)

# Matters of taste, which state no fact that a buyer could find false.
STYLES = frozenset("classic contemporary decorative elegant modern traditional".split())

# Praise, sizes and grades. None can be added on trust, but a title is still true without them.
# "Big", "giant" and "ultimate" are left out, as they are so often part of a name.
MODIFIERS = STYLES | frozenset(
    """
adorable attractive basic beautiful charming cheap chic colorful colourful compact cute deluxe
exclusive handy huge jumbo large lovely luxury plain practical premium round simple sleek
small square standard stylish tall timeless versatile
""".split()
)
