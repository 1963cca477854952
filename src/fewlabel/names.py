"""Method names, kept apart from the methods so that `--help` need not import them."""

METHOD_CLASSES = {
    "auto": "Auto",
    "propagation": "Propagation",
    "spreading": "Spreading",
    "poisson": "Poisson",
    "deeplp": "DeepLP",
    "supervised": "Supervised",
    "ngm": "NGM",
    "vat": "VAT",
    "vatent": "VATENT",
    "gam": "GAM",
    "gam-star": "GAMStar",
}
METHOD_NAMES = tuple(METHOD_CLASSES)
