"""The models that a study can name. Each class gives its name in its `model` field."""

from typing import Annotated

from pydantic import Field

from gaitprivacy.recognizers.gaitgraph2.recognizer import GaitGraph2
from gaitprivacy.recognizers.gaittr.recognizer import GaitTR
from gaitprivacy.recognizers.gpgait.recognizer import GPGait
from gaitprivacy.recognizers.gpgaitpp.recognizer import GPGaitPlusPlus
from gaitprivacy.recognizers.linear.recognizer import Linear

AnyRecognizer = Annotated[
    Linear | GPGaitPlusPlus | GPGait | GaitTR | GaitGraph2, Field(discriminator="model")
]

DEFAULT_RECOGNIZERS: dict[str, AnyRecognizer] = {"gpgait++": GPGaitPlusPlus(), "linear": Linear()}
