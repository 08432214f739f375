"""The models that a study can name. Each class gives its name in its `model` field."""

from typing import Annotated

from pydantic import Field

from gaitprivacy.recognizers.gpgaitpp.recognizer import GPGaitPlusPlus
from gaitprivacy.recognizers.linear.recognizer import Linear

AnyRecognizer = Annotated[Linear | GPGaitPlusPlus, Field(discriminator="model")]

DEFAULT_RECOGNIZERS: dict[str, AnyRecognizer] = {"gpgait++": GPGaitPlusPlus(), "linear": Linear()}
