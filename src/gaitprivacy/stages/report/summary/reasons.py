"""Why a verdict is inconclusive, and what would settle it, in everyday words."""

from gaitprivacy.study.blocks import Doubt

MORE_PEOPLE = "Test more people; about 50, each filmed on four occasions, are usually enough."

# The gravest come first. Each has a phrase of every reason in doubts.csv that it stands for.
PLAIN = {
    Doubt(
        "There are signs that at least one person is recognized.",
        "Look at each person's results in the report, and film on more occasions.",
    ): ("At least one person is recognized", "Someone is named nearly every time"),
    Doubt(
        "A person's walks can be linked to each other, though under a wrong name.",
        "Check the names, and that nobody gets the same disguise each time.",
    ): ("consistently taken for someone else",),
    Doubt(
        "Some people's walks seem unchanged.", "Check that everyone's recordings were anonymized."
    ): ("look just as they did before",),
    Doubt("People were left visible.", "Cover those who are visible, and test again."): (
        "The original person still shows",
    ),
    Doubt(
        "Some of the output could not be checked for people left visible.",
        "Look at what went unchecked, or supply recordings that match their originals.",
    ): ("still shows is unknown",),
    Doubt("Too few people were tested.", MORE_PEOPLE): ("people are tested, and clearing needs",),
    Doubt("People were filmed on too few occasions.", "Film everyone again on another day."): (
        "independent probe scene",
    ),
    Doubt("The results leave room for recognition well above guessing.", MORE_PEOPLE): (
        "points above chance",
    ),
    Doubt(
        "The programs often could not make out the walkers, so their failure proves little.",
        "Use clearer recordings, or a better program for finding people.",
    ): (
        *("clips gave no usable", "poses are left", "silhouettes are left", "no human shape"),
        *("could not be attacked", "No attack could be scored"),
    ),
    Doubt(
        "The programs are not shown to recognize people in unaltered recordings either.",
        "Let the programs learn for longer, or from more people.",
    ): ("not shown to work on the originals", "hardly learned", "not clearly recognized even"),
    Doubt(
        "Without the unaltered recordings, nothing shows that the programs work.",
        "Test the unaltered recordings too.",
    ): ("Without original recordings",),
    Doubt(
        "Some ways of recognizing people were not tried.",
        "Repeat the test with every way of recognizing people.",
    ): (*("attacks were not made", "did not make these attacks"),),
    Doubt(
        "The place tells people apart, which could mask a fault.",
        "Film everyone in the same places.",
    ): ("backgrounds of their own", "only where the background does too"),
}


def plainly(doubt: Doubt) -> Doubt:
    """One that has no everyday wording keeps its own."""
    known = (own for own, phrases in PLAIN.items() if any(p in doubt.reason for p in phrases))
    return next(known, doubt)


def gravest_first(doubts: list[Doubt]) -> list[Doubt]:
    order = {doubt: place for place, doubt in enumerate(PLAIN)}
    return sorted(set(doubts), key=lambda doubt: (order.get(doubt, -1), doubt))
