"""A game's tree as an OpenSpiel game, which is registered as `referee`."""

import base64
import json
import warnings
import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from referee.errors import AbortedGameWarning, UsageError
from referee.game import ALL_SEEING, Game, Source, compile_sources
from referee.game.core import answers_of
from referee.learning.nodes import GameTree, Node
from referee.learning.survey import Survey, survey
from referee.learning.vocabulary import action_number

_Type = pyspiel.GameType
# What `packed` starts with.
_FORMAT = "v1"


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """Its one parameter, `packed`, holds the rule files and the options, so that its string loads in any process."""

    def __init__(self, params: dict[str, str] | Game) -> None:
        self.tree, found = _surveyed(params) if isinstance(params, Game) else _unpacked(params["packed"])
        game = self.tree.game
        try:
            has_tensor = bool(self.tree.encoder)
        except UsageError:
            has_tensor = False
        info = pyspiel.GameInfo(
            num_distinct_actions=len(self.tree.actions),
            max_chance_outcomes=found.outcomes,
            num_players=game.seats,
            min_utility=found.least,
            # OpenSpiel wants a range that is not a single point.
            max_utility=max(found.most, found.least + 1),
            utility_sum=found.total,
            max_game_length=found.actions,
        )
        super().__init__(_game_type(game.title, game.seats, found, has_tensor), info, {"packed": _packed(game)})
        self._chance_nodes = found.chance_nodes

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self._chance_nodes

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        """Where there is no type, OpenSpiel passes the parameters in its place."""
        if not isinstance(iig_obs_type, pyspiel.IIGObservationType):
            iig_obs_type, params = pyspiel.IIGObservationType(perfect_recall=False), params or iig_obs_type
        if params or not iig_obs_type.public_info or iig_obs_type.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise UsageError("An observer shows all that one seat knows, and takes no parameters.")
        has_tensor = self.get_type().provides_observation_tensor and not iig_obs_type.perfect_recall
        return _Observer(iig_obs_type.perfect_recall, len(self.tree.features) if has_tensor else 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame, (self.get_parameters(),)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """A `node` of the game's tree. OpenSpiel clones and serialises a state by its attributes."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.node: Node = game.tree.root

    def current_player(self) -> int:
        if self.node.seat is not None:
            return self.node.seat
        return int(pyspiel.PlayerId.CHANCE if self.node.is_chance else pyspiel.PlayerId.TERMINAL)

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chance_outcomes()

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            words: tuple[str, ...] = self.get_game().tree.actions
            return words[action_number(action, len(words))]
        # Two outcomes of `random` may be the same value, and OpenSpiel wants their names to differ.
        return f"{action}: {self.node.label(action)}" if self.node.is_chance else str(action)

    def is_terminal(self) -> bool:
        return self.node.result is not None

    def returns(self) -> list[float]:
        result = self.node.result
        if result is None:
            return [0.0] * self.node.position.engine.layout.seats
        if result.fault:
            warnings.warn(f"A game was aborted, and pays 0 to all: {result.fault}", AbortedGameWarning, stacklevel=1)
        return [*map(float, result.payoffs)]

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> "SpielState":
        """The sample is played from the root, so that its history is true. The player's own actions stay the same."""
        sample = self.node.resample(player_id, int(probability_sampler() * 2**53)).position
        own = [step.action for step in reversed(self.full_history()) if step.player == player_id]
        moves, answers = sample.entries(), answers_of(sample)
        state = SpielState(self.get_game())
        while (node := state.node).result is None:
            made = node.position.decisions
            if node.is_chance:
                action = node.toward_outcome(answers)
            elif node.seat == player_id and own:
                action = own.pop()
            elif node.seat != player_id and made < sample.decisions:
                action = node.toward(moves[made][1])
            else:
                break
            state.apply_action(action)
        return state

    def __str__(self) -> str:
        return f"{self.history_str()}\n{self.node.observation_text(ALL_SEEING)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _replayed, (self.get_game(), self.history())


class _Observer:
    """With perfect recall it has a seat's information key. Without, it has its view as text and as a tensor."""

    def __init__(self, perfect_recall: bool, features: int) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = np.zeros(features, np.float32) if features else None
        self.dict = {"observation": self.tensor} if features else {}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.node.observation(player)

    def string_from(self, state: SpielState, player: int) -> str:
        node = state.node
        return node.information_key(player).hex() if self._perfect_recall else node.observation_text(player)


def _replayed(game: SpielGame, actions: list[int]) -> SpielState:
    state = SpielState(game)
    for action in actions:
        state.apply_action(action)
    return state


def _game_type(title: str, seats: int, found: Survey, has_tensor: bool) -> Any:
    if found.total is not None:
        utility = _Type.Utility.CONSTANT_SUM if found.total else _Type.Utility.ZERO_SUM
    else:
        utility = _Type.Utility.IDENTICAL if found.shared else _Type.Utility.GENERAL_SUM
    return _Type(
        short_name="referee",
        long_name=title,
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC if found.outcomes else _Type.ChanceMode.DETERMINISTIC,
        information=_Type.Information.IMPERFECT_INFORMATION if found.hides else _Type.Information.PERFECT_INFORMATION,
        utility=utility,
        reward_model=_Type.RewardModel.TERMINAL,
        max_num_players=seats,
        min_num_players=seats,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=has_tensor,
        parameter_specification={"packed": ""},
        default_loadable=False,
    )


def _surveyed(game: Game) -> tuple[GameTree, Survey]:
    tree = GameTree(game)
    return tree, survey(tree)


def _packed(game: Game) -> str:
    """OpenSpiel cannot quote a parameter, so this has only letters, digits, `-` and `_`."""
    text = json.dumps([[(source.name, source.text) for source in game.sources], game.options])
    return _FORMAT + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


@lru_cache(maxsize=4)
def _unpacked(packed: str) -> tuple[GameTree, Survey]:
    """OpenSpiel loads the game again for each state that it deserialises."""
    try:
        files, options = json.loads(zlib.decompress(base64.urlsafe_b64decode(packed.removeprefix(_FORMAT) + "==")))
        sources = [Source(name, text) for name, text in files]
    except (ValueError, TypeError, zlib.error):
        raise UsageError("This is not the string of a game that `referee.learning.open_spiel` has made.") from None
    return _surveyed(compile_sources(sources, options))


pyspiel.register_game(_game_type("Any rule file", 2, Survey(0, 0, None, False, True, 0, 0, 1), True), SpielGame)
