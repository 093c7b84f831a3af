"""Take a step with the acrobot."""

import gym

environment = gym.make("Acrobot-v1")
environment.reset()
environment.step(0)
