"""Step an empty world."""

import pybullet

pybullet.connect(pybullet.DIRECT)
pybullet.stepSimulation()
