"""Seed an environment and take a step."""

import gym

env = gym.make("CartPole-v1")
env.seed(0)
env.reset()
observation, reward, done, info = env.step(0)
