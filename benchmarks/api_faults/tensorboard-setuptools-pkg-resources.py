"""Write an event file and inspect it with the tensorboard command."""

import subprocess

from tensorboard.summary import Writer

writer = Writer("logs")
writer.add_scalar("loss", 0.5, step=1)
writer.close()
# --inspect prints a summary of the event files and exits; no server is started.
command = ["tensorboard", "--inspect", "--logdir", "logs"]
result = subprocess.run(command, capture_output=True, text=True)
assert result.returncode == 0, result.stderr
assert "loss" in result.stdout
