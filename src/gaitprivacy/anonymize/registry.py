"""The methods that a study can name. Each class gives its name in its `method` field."""

from typing import Annotated

from pydantic import Field

from gaitprivacy.anonymize.avatar import Avatar
from gaitprivacy.anonymize.blur import Blur, FaceBlur
from gaitprivacy.anonymize.mask_out import MaskOut
from gaitprivacy.anonymize.pixelate import Pixelate
from gaitprivacy.anonymize.precomputed import Precomputed
from gaitprivacy.anonymize.reencode import Reencode

AnyAnonymizer = Annotated[
    Reencode | FaceBlur | Blur | Pixelate | MaskOut | Avatar | Precomputed,
    Field(discriminator="method"),
]
