"""A Kubernetes Job."""

from lockgen.exports import jobs
from lockgen.exports.export import Export, ExportOptions, json_text
from lockgen.exports.images import DOCKER_ARCHITECTURES, choose_image
from lockgen.lockfile.record import Lock

_GPU = "nvidia.com/gpu"


def kubernetes_job(lock: Lock, options: ExportOptions) -> Export:
    target, name = lock.target, jobs.job_name(lock)
    image, notes = choose_image(lock, options)
    nodes = {"kubernetes.io/arch": DOCKER_ARCHITECTURES[target.architecture]}
    if options.machine:
        nodes["node.kubernetes.io/instance-type"] = options.machine
    elif target.gpu:
        notes.append(f"any GPU node may get the job: --machine picks those with the {target.gpu}")
    container = {
        "name": "smoke-train",
        "image": image,
        "resources": {"limits": {_GPU: "1"}} if target.gpu else {},
        "volumeMounts": [{"name": "shared-memory", "mountPath": "/dev/shm"}],
        "command": jobs.LAUNCHER,
        "args": jobs.pieces(jobs.payload(lock, options), jobs.ARGUMENT_LENGTH),
    }
    toleration = {"key": _GPU, "operator": "Exists", "effect": "NoSchedule"}
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        # A service named lockgen-job would add variables that look like the payload's.
        "enableServiceLinks": False,
        "nodeSelector": nodes,
        "tolerations": [toleration] if target.gpu else [],
        # torch's worker processes outgrow a container's default /dev/shm.
        "volumes": [{"name": "shared-memory", "emptyDir": {"medium": "Memory"}}],
        "containers": [container],
    }
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name},
        "spec": {
            "activeDeadlineSeconds": options.time_limit,
            "backoffLimit": 0,
            "template": {"spec": pod},
        },
    }
    commands = (
        ("kubectl", "create", "-f", options.saved_as("job.json")),
        ("kubectl", "logs", "--follow", f"job/{name}"),
        jobs.record_command(options),
    )
    return Export(json_text(job), (*notes, *jobs.job_notes(lock)), commands)
