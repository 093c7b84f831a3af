"""Play episodes of the built-in environments."""

# exercise versions: >=0.17

import gym
from exercise import locked, version

# In these releases the environments need an extra even when nothing is drawn.
can_play = locked("pygame") or not (0, 22) <= version("gym") < (0, 24)
for name in ("CartPole-v1", "MountainCarContinuous-v0", "Acrobot-v1") if can_play else ():
    env = gym.make(name)
    if version("gym") >= (0, 26):
        env.reset(seed=0)
    else:
        env.seed(0)
        env.reset()
    env.action_space.seed(0)
    for _ in range(30):
        observation, reward, done = env.step(env.action_space.sample())[:3]
        assert observation.shape == env.observation_space.shape
        if done:
            env.reset()
    env.close()

space = gym.spaces.Dict({"move": gym.spaces.Discrete(3), "aim": gym.spaces.Box(0, 1, (2,))})
assert space.contains(space.sample())
if can_play:
    envs = gym.vector.SyncVectorEnv([lambda: gym.make("CartPole-v1")] * 2)
    envs.reset()
    assert envs.step([0, 1])[0].shape == (2, 4)
