"""Each method's name, and its class within `fewlabel.methods`. `--help` reads this without importing them."""

METHOD_CLASSES = {
    "auto": "auto.Auto",
    "propagation": "propagation.Propagation",
    "spreading": "propagation.Spreading",
    "poisson": "propagation.Poisson",
    "deeplp": "deeplp.DeepLP",
    "supervised": "neural.Supervised",
    "ngm": "neural.NGM",
    "vat": "neural.VAT",
    "vatent": "neural.VATENT",
    "gam": "gam.GAM",
    "gam-star": "gam.GAMStar",
}
METHOD_NAMES = tuple(METHOD_CLASSES)
