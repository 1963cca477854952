"""Public data sets from their publishers, and the usual preprocessing of images."""

from fewlabel.data.datasets.citations import Citations, load_citations
from fewlabel.data.datasets.images import Images, load_cifar10, load_svhn

__all__ = ["Citations", "Images", "load_cifar10", "load_citations", "load_svhn"]
