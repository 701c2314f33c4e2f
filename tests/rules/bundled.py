"""The bundled rule files, by what they are."""

import functools

import referee
from referee.game import bundled_names
from referee.resources import data_folder

KN = "kn_beta46"
HOUSE_RULES = tuple(name for name in bundled_names() if name.startswith("house/"))
OTHER_GAMES = tuple(name for name in bundled_names() if name not in (KN, *HOUSE_RULES))


def path_of(name):
    return data_folder("rules") / f"{name}.rules"


@functools.cache
def kn_with(*house_rules):
    return referee.load(KN, house_rules=[f"house/{name}" for name in house_rules])
