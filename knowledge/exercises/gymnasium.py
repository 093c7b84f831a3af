"""Play episodes of the built-in environments, singly and in a batch."""

# exercise versions: >=0.26

import os

os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"

import gymnasium as gym
from exercise import extra, locked

names = ["CartPole-v1", "Pendulum-v1", "Acrobot-v1", "FrozenLake-v1"]
if extra("box2d"):
    names.append("BipedalWalker-v3")
for name in names:
    env = gym.wrappers.RecordEpisodeStatistics(gym.make(name))
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(50):
        observation, reward, ended, cut, info = env.step(env.action_space.sample())
        assert getattr(observation, "shape", ()) == env.observation_space.shape
        if ended or cut:
            assert info["episode"]["l"] > 0
            env.reset()
    env.close()

envs = gym.vector.SyncVectorEnv([lambda: gym.make("CartPole-v1")] * 2)
envs.reset(seed=0)
assert envs.step(envs.action_space.sample())[0].shape == (2, 4)

if extra("classic-control") and (locked("pygame") or locked("pygame-ce")):
    env = gym.make("CartPole-v1", render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render().shape == (400, 600, 3)
