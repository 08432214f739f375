"""The methods that a study can name. Each class gives its name in its `method` field."""

from typing import Annotated

from pydantic import Field

from gaitprivacy.anonymize.avatar import Avatar
from gaitprivacy.anonymize.blur import Blur, FaceBlur
from gaitprivacy.anonymize.command import Command
from gaitprivacy.anonymize.contour_pgd import ContourPGD
from gaitprivacy.anonymize.deepprivacy2 import DeepPrivacy2
from gaitprivacy.anonymize.gaitprotector import GaitProtector
from gaitprivacy.anonymize.jitter import Jitter
from gaitprivacy.anonymize.mask_generator import MaskGenerator
from gaitprivacy.anonymize.mask_out import MaskOut
from gaitprivacy.anonymize.pixelate import Pixelate
from gaitprivacy.anonymize.precomputed import Precomputed
from gaitprivacy.anonymize.reencode import Reencode
from gaitprivacy.anonymize.retarget import Retarget

AnyAnonymizer = Annotated[
    Reencode
    | FaceBlur
    | Blur
    | Pixelate
    | MaskOut
    | Avatar
    | DeepPrivacy2
    | MaskGenerator
    | GaitProtector
    | ContourPGD
    | Retarget
    | Jitter
    | Command
    | Precomputed,
    Field(discriminator="method"),
]
