"""Train, evaluate, save and load agents on CartPole."""

# exercise versions: >=1.0

from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

env = make_vec_env("CartPole-v1", n_envs=1, seed=0)
model = PPO("MlpPolicy", env, n_steps=32, batch_size=16, n_epochs=1, seed=0, device="cpu")
model.learn(64)
model.save("agent")
loaded = PPO.load("agent", device="cpu")
assert loaded.predict(env.reset(), deterministic=True)[0][0] in (0, 1)
assert evaluate_policy(loaded, env, n_eval_episodes=1)[0] > 0

model = DQN("MlpPolicy", "CartPole-v1", buffer_size=100, learning_starts=8, seed=0, device="cpu")
assert model.learn(32).num_timesteps >= 32
