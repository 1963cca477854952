"""Default models and the names of column types, kept apart so that `--help` imports nothing heavy."""

DEFAULT_TEXT_MODEL = "auto"  # One of the next two, by the language of each column.
ENGLISH_TEXT_MODEL = "intfloat/e5-small-v2"
MULTILINGUAL_TEXT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_IMAGE_MODEL = "facebook/dinov2-small"

NUMBER_TYPES = ("number", "number-comma")
# Whether the day comes first; None leaves that to the cells.
DATE_TYPES = {"date": None, "date-dmy": True, "date-mdy": False}
CLOCK_TYPES = ("time", "duration")
COLUMN_TYPES = (
    *NUMBER_TYPES,
    *DATE_TYPES,
    *CLOCK_TYPES,
    "category",
    "code",
    "text",
    "url",
    "image",
    "vector",
    "ignore",
)
