"""A game as a PettingZoo AEC environment."""

import operator
from random import Random
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from referee import limits
from referee.errors import IllegalMove, UsageError
from referee.game import ALL_SEEING, Game, State
from referee.game.core import Decision
from referee.learning.nodes import GameTree
from referee.learning.numbering import NumberedView
from referee.learning.observation import LIST_ITEMS, Vector
from referee.learning.spelling import Speller, speller_for
from referee.learning.vocabulary import Spelling
from referee.text import printable

_RENDER_MODES = ("ansi", "human")


class CardGameEnv(AECEnv):  # type: ignore[misc]
    """The agents are `seat_0`, `seat_1` and so on. `actions` names each action and `features` each observed number.

    In a simultaneous decision the seats take their steps in turn, and see nothing of each other's until all have moved.
    """

    def __init__(
        self,
        game: Game,
        *,
        max_decisions: int | None = None,
        list_items: int = LIST_ITEMS,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *_RENDER_MODES):
            raise UsageError(f"The render modes are {' and '.join(_RENDER_MODES)}, not {render_mode!r}.")
        if max_decisions is not None and max_decisions < 1:
            raise UsageError("`max_decisions` must be 1 or more.")
        self.game, self.render_mode = game, render_mode
        self.metadata = {"name": f"{game.name}_v0", "render_modes": list(_RENDER_MODES), "is_parallelizable": False}
        self._settings = {"max_decisions": max_decisions, "list_items": list_items, "render_mode": render_mode}
        self._max_decisions = max_decisions
        self._tree = GameTree(game, list_items)
        self.actions, self.features = self._tree.actions, self._tree.features
        if not self.actions:
            raise UsageError(f"{game.title} has no moves, so there is nothing to learn.")
        self.possible_agents = [f"seat_{seat}" for seat in range(game.seats)]
        self.agents: list[str] = []
        self.action_spaces = {agent: spaces.Discrete(len(self.actions)) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(observation=self._box(), action_mask=spaces.Box(0, 1, (len(self.actions),), np.int8))
            for agent in self.possible_agents
        }
        self.state_space = self._box()
        self._seeds = Random()
        self._state: State | None = None
        self._speller: Speller | None = None
        self._views: dict[int, NumberedView] = {}

    def _box(self) -> spaces.Box:
        return spaces.Box(-float(limits.NUMBER), float(limits.NUMBER), (len(self.features),), np.float32)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    @property
    def game_state(self) -> State:
        """The true state, for `view`, `history` and `result`. Change it only through `step`."""
        if self._state is None:
            raise UsageError("Call `reset` first.")
        return self._state

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """A seed gives the game of `Game.start(seed)`, and fixes those of the resets that follow without one."""
        if seed is None:
            seed = self._seeds.getrandbits(128)
        else:
            seed = operator.index(seed)
            self._seeds.seed(seed)
        self._state = self.game.start(seed)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._next_decision()

    def step(self, action: Any) -> None:
        """An action that the mask does not allow raises IllegalMove, and changes nothing."""
        state = self.game_state
        if not self.agents:
            raise IllegalMove("game_over", "The game is over. Call `reset`.")
        if self._speller is None:
            self._was_dead_step(action)
            return
        self._speller = speller = self._speller.after(action)
        if speller.move is None:
            return
        seat, before = state.to_act[0], state.decisions
        state.apply(seat, next(move for move in state.legal_moves(seat) if move.raw == speller.move))
        if state.decisions == before:
            self._spell(seat, speller.said)
            return
        self._next_decision()
        if self.render_mode == "human" and state.result is None:
            self.render()

    def _spell(self, seat: int, said: Spelling) -> None:
        decision = Decision(self.game_state.position, seat)
        self._speller = speller_for(self._tree.vocabulary, decision, said, lambda: self._view(seat))

    def _next_decision(self) -> None:
        state = self.game_state
        self._views, self._speller = {}, None
        if state.result is None and state.decisions != self._max_decisions:
            seat = state.to_act[0]
            self.agent_selection = self.possible_agents[seat]
            self._spell(seat, ())
            return
        # A match that a limit or a mistake in the rules aborted was cut short too: its payoffs of 0 say nothing.
        result = state.result
        ended = result is not None and result.fault is None
        for seat, agent in enumerate(self.agents):
            self.terminations[agent], self.truncations[agent] = ended, not ended
            self.rewards[agent] = float(result.payoffs[seat]) if result else 0.0
            self.infos[agent] = {"reason": result.reason if result else "max_decisions"}
            if result and result.fault:
                self.infos[agent]["fault"] = str(result.fault)
        self._accumulate_rewards()
        self.agent_selection = self.agents[0]

    def _view(self, seat: int) -> NumberedView:
        if seat not in self._views:
            self._views[seat] = NumberedView(self._tree.numbering, self.game_state.view(seat).data, seat)
        return self._views[seat]

    def observe(self, agent: str) -> dict[str, Any]:
        seen = self._view(self.possible_agents.index(agent))
        mask = np.zeros(len(self.actions), np.int8)
        if self._speller is None or agent != self.agent_selection:
            return {"observation": self._tree.encoder.encode(seen), "action_mask": mask}
        mask[self._speller.allowed()] = 1
        return {"observation": self._tree.encoder.encode(seen, self._speller.said), "action_mask": mask}

    def state(self) -> Vector:
        """The whole table, hidden cards too, laid out as seat 0's observation is. It is for a central critic."""
        return self._tree.encoder.encode(NumberedView(self._tree.numbering, self.game_state.view(ALL_SEEING).data, 0))

    def render(self) -> str | None:
        """The table as the selected agent knows it."""
        if self.render_mode is None:
            return None
        view = self.game_state.view(self.possible_agents.index(self.agent_selection)).data
        lines = [f"{self.agent_selection}: {view['decision'] or view['result']['reason']}"]
        for zone in view["zones"]:
            if zone["count"]:
                names = ", ".join(card.get("name", "?") for card in zone["cards"])
                owner = f"seat_{zone['seat']} " if "seat" in zone else ""
                lines.append(f"  {owner}{zone['zone']} ({zone['count']}) {names}".rstrip())
        text = "\n".join(map(printable, lines))
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        """There is nothing to release. PettingZoo asks for this method wherever there is a `render`."""

    def __getstate__(self) -> dict[str, Any]:
        """As with PettingZoo's own environments, a copy has the same settings and needs a `reset`."""
        return {"game": self.game, **self._settings}

    def __setstate__(self, settings: dict[str, Any]) -> None:
        CardGameEnv.__init__(self, **settings)
