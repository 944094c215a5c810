"""The numbers and dice that Entaria's rulebook fixes. Each has the name of the parameter that reads it."""

from collections.abc import Mapping
from typing import Annotated

from oddsmith import Dice, Roll, constant

DICE = constant("d12", "What every check, opposed roll and save throws.", usual=("d10", "d12", "d20", "2d6"))
GameDice = Annotated[Roll, DICE]
TARGET = constant(13, "The total that a check must reach.")
Target = Annotated[int, TARGET]

_FALL_DICE = constant("d6", "What a fall adds to its height.", usual=("d4", "d6", "d8", "2d6"))
FallDie = Annotated[Roll, Dice(thrown=False, shared=True, throw_of=("fall_dice", _FALL_DICE))]
CriticalDamage = Annotated[int, constant(10, "From where damage is critical.")]
ClimbFallShare = Annotated[
    float, constant(0.5, "The share of the height from which a climber falls.", low=0, high=1)
]

EnduranceMinutes = Annotated[
    Mapping[str, int],
    constant({"run": 10, "crawl": 10, "walk": 480}, "The minutes between checks of endurance.", low=1),
]
SyntheticEndurance = Annotated[int, constant(10, "How many times as long a synthetic body lasts.", low=1)]
EnduranceLP = Annotated[int, constant(1, "The LP that a failed check of endurance costs.", low=0)]

FirstAidLP = Annotated[int, constant(2, "The LP that first aid heals.", low=0)]
GamblePayout = Annotated[float, constant(0.05, "The share of the stake won per point of risk.", low=0)]

LongJump = Annotated[
    Mapping[str, float],
    constant(
        {"very_small": 1.0, "small": 1.5, "normal": 2.0, "large": 2.5, "very_large": 3.0},
        "The metres of a long jump that need no roll, by size.",
        low=0,
    ),
]
HighJump = Annotated[
    Mapping[str, float],
    constant(
        {"very_small": 0.3, "small": 0.4, "normal": 0.5, "large": 0.7, "very_large": 0.9},
        "The metres of a high jump that need no roll, by size.",
        low=0,
    ),
]
RunUpMetres = Annotated[float, constant(1.0, "The metres that a run-up adds to a long jump.", low=0)]
JumpStep = Annotated[
    Mapping[str, float],
    constant({"long": 0.5, "high": 0.2}, "The further metres that make a jump one step harder.", low=0.1),
]
JumpWM = Annotated[int, constant(-1, "The WM for each step of a jump.")]

WinsToSilence = Annotated[
    int, constant(3, "The rolls that a victim must win to stay silent for good.", low=1, high=1000)
]
InterrogationHours = Annotated[
    float, constant(3.0, "The hours that a roll of interrogation takes.", low=0.01)
]
TortureHours = Annotated[float, constant(0.5, "The hours that a roll takes under torture.", low=0.01)]

_STUN_DICE = constant("d6", "The minutes that a stun lasts.", usual=("d4", "d6", "d8", "2d6"))
StunDie = Annotated[Roll, Dice(thrown=False, shared=True, throw_of=("stun_dice", _STUN_DICE))]
_IMPRESS_DICE = constant("d12", "The hours that an impression lasts.", usual=("d6", "d12", "d20"))
ImpressDie = Annotated[Roll, Dice(thrown=False, shared=True, throw_of=("impress_dice", _IMPRESS_DICE))]

TravelMetres = Annotated[float, constant(10.0, "The metres a minute for each point of movement.", low=0)]
OverloadKg = Annotated[float, constant(10.0, "The kg of overload that cost a point of movement.", low=0.01)]
LIGHTS = {
    "night": 3,
    "candle": 10,
    "torch": 20,
    "small_fire": 20,
    "large_fire": 40,
    "moon": 50,
    "flashlight": 50,
    "floodlight": 50,
    "twilight": 200,
}
Sight = Annotated[Mapping[str, int], constant(LIGHTS, "The metres that one sees, by light.", low=0)]
EnhancedSight = Annotated[
    float, constant(1.5, "How many times as far infrared or ultraviolet sight reaches.", low=0)
]
