"""The commands by topic, in the order in which ``exactnn --help`` lists them."""

TOPICS = {
    "First steps": "demo eval show graph",
    "Making networks": "convert build construct slice",
    "Regions": "regions linear-regions region-at adjacency faces piecewise region-bounds",
    "Optima and properties": "max min range verify distance",
    "Level sets": "level-set decision-regions",
    "Comparing networks": "equivalent dominates gap span quadratic-error",
    "The shape of a function": "lipschitz convex convex-parts monotone extrema stable-units",
    "Separating points": "separate margin weak-separation classes layer fit degree drop",
    "Threshold logic": "threshold threshold-count synthesize fence weight-ranges weight-space",
    "Learning": "learn backpropagate gradient error-curve unknown-weight detectors",
    "Certificates": "check certify-bounds",
}
