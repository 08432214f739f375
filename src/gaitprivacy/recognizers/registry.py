"""The models that a study can name. Each class gives its name in its `model` field."""

from typing import Annotated

from pydantic import Field

from gaitprivacy.recognizers.deepgaitv2.recognizer import DeepGaitV2
from gaitprivacy.recognizers.gaitbase.recognizer import GaitBase
from gaitprivacy.recognizers.gaitgl.recognizer import GaitGL
from gaitprivacy.recognizers.gaitgraph2.recognizer import GaitGraph2
from gaitprivacy.recognizers.gaitset.recognizer import GaitSet
from gaitprivacy.recognizers.gaittr.recognizer import GaitTR
from gaitprivacy.recognizers.gei.recognizer import GEI
from gaitprivacy.recognizers.gpgait.recognizer import GPGait
from gaitprivacy.recognizers.gpgaitpp.recognizer import GPGaitPlusPlus
from gaitprivacy.recognizers.linear.recognizer import Linear

_SilhouetteNetworks = GaitSet | GaitBase | DeepGaitV2 | GaitGL

AnySilhouetteNetwork = Annotated[_SilhouetteNetworks, Field(discriminator="model")]
AnyRecognizer = Annotated[
    Linear | GPGaitPlusPlus | GPGait | GaitTR | GaitGraph2 | GEI | _SilhouetteNetworks,
    Field(discriminator="model"),
]
