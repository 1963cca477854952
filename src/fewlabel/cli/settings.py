"""What the shared options say, as objects that a command can act on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabel.cli.shell import pasteable
from fewlabel.data.defaults import DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL
from fewlabel.data.files.sources import SourceFiles

if TYPE_CHECKING:
    import numpy as np

    from fewlabel.labeller import Labeller
    from fewlabel.model.model import Model


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    effort: str = "normal"
    class_share: tuple[tuple[str, float], ...] = ()
    other: str | None = None
    closed: bool = False
    column: tuple[tuple[str, str], ...] = ()
    text_model: str = DEFAULT_TEXT_MODEL
    image_model: str = DEFAULT_IMAGE_MODEL
    device: str = "auto"
    seed: int = 0

    def labeller(self, y: Sequence[Any]) -> Labeller:
        """`y` tells which label each name in --class-share or --other means, since it may be a number."""
        from fewlabel.data.label_spellings import as_typed
        from fewlabel.labeller import Labeller

        names = as_typed([name for name, _ in self.class_share], y) if self.class_share else []
        return Labeller(
            self.method,
            effort=self.effort,
            class_shares=dict(zip(names, (share for _, share in self.class_share), strict=True)) or None,
            other=None if self.other is None else as_typed([self.other], y)[0],
            closed=self.closed,
            text_model=None if self.text_model.lower() == "none" else self.text_model,
            image_model=None if self.image_model.lower() == "none" else self.image_model,
            column_types=dict(self.column) or None,
            device=self.device,
            random_state=self.seed,
        )


@dataclass(frozen=True)
class Doubt:
    """When to leave a predicted label blank."""

    min_confidence: float = 0
    precision: float | None = None

    def least_confidence(self, model: Model) -> np.ndarray:
        """For each class."""
        import numpy as np

        least = model.class_confidences(self.precision) if self.precision else np.zeros(len(model.classes))
        return np.maximum(least, self.min_confidence)


def command_line(command: str, sources: SourceFiles, settings: Settings) -> str:
    """The command with these options, ready to paste into a shell."""
    words = ["fewlabel", command]
    for options in sources, settings:
        for field in fields(options):
            if (given := getattr(options, field.name)) in (field.default, None):
                continue
            option = [] if field.name == "table" else [f"--{field.name.replace('_', '-')}"]
            for value in given if isinstance(given, tuple) else [given]:
                words += option if value is True else [*option, _word(value)]
    return pasteable(words)


def _word(value: object) -> str:
    # Such a name would pass for an option, or for the home folder or a program's path.
    if isinstance(value, Path) and str(value).startswith(("-", "~", "=")):
        return f"./{value}"
    return "=".join(map(str, value)) if isinstance(value, tuple) else str(value)
