"""Define a game for two agents, and play it in turns."""

# exercise versions: >=1.23

from gymnasium.spaces import Discrete
from pettingzoo import ParallelEnv
from pettingzoo.utils import wrappers
from pettingzoo.utils.conversions import parallel_to_aec

CHOICES = Discrete(2)


# The built-in games all need extras.
class Game(ParallelEnv):
    def __init__(self):
        self.metadata, self.render_mode = {"name": "game"}, None
        self.possible_agents = ["a", "b"]

    def observation_space(self, agent):
        return CHOICES

    action_space = observation_space

    def each(self, value):
        return dict.fromkeys(self.possible_agents, value)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return self.each(0), self.each({})

    def step(self, actions):
        self.agents = []
        return self.each(1), dict(actions), self.each(True), self.each(False), self.each({})


env = wrappers.AssertOutOfBoundsWrapper(parallel_to_aec(Game()))
env.reset(seed=0)
total = 0
for _ in env.agent_iter(10):
    observation, reward, ended, cut, info = env.last()
    total += reward
    env.step(None if ended else 1)
assert total == 2 and not env.agents
