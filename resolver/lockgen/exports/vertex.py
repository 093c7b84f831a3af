"""A Vertex AI `CustomJobSpec`."""

import re

from lockgen.exports import jobs, steps
from lockgen.exports.export import Export, ExportOptions, json_text
from lockgen.exports.images import choose_image
from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput
from lockgen.model.text import listed
from lockgen.targets.gpus import find_gpu, known_gpus

_ALL_ARGUMENTS = 100_000
_CPU_MACHINE = "n1-standard-8"


def vertex_job(lock: Lock, options: ExportOptions) -> Export:
    bucket = (options.lock_from or "").rstrip("/")
    # Vertex AI mounts buckets here.
    mounted = bucket.replace("gs://", "/gcs/") if bucket.startswith("gs://") else None
    # Vertex itself installs a training package into the user site.
    command = steps.container_command(lock, options, mounted, user_site=True)
    if (length := sum(len(word) for words in command.values() for word in words)) > _ALL_ARGUMENTS:
        raise BadInput(
            f"this lock packs into {length:,} characters, and Vertex AI allows "
            f"{_ALL_ARGUMENTS:,} for all of a job's arguments",
            "keep it in a bucket with --lock-from gs://BUCKET/PATH, or use --format dockerfile",
        )
    image, notes = choose_image(lock, options)
    pool = {
        "machineSpec": _machine(lock, options),
        "replicaCount": 1,
        "containerSpec": {"imageUri": image, **command},
    }
    spec = {"scheduling": {"timeout": f"{options.time_limit}s"}, "workerPoolSpecs": [pool]}
    gcloud, region = ("gcloud", "ai", "custom-jobs"), f"--region={options.region or 'REGION'}"
    name = f"--display-name={jobs.job_name(lock)}"
    uploads = steps.uploads(lock, options) if mounted else {}
    commands = (
        *(("gcloud", "storage", "cp", file, f"{bucket}/{path}") for path, file in uploads.items()),
        (*gcloud, "create", region, name, f"--config={options.saved_as('job.json')}"),
        (*gcloud, "stream-logs", "JOB_ID", region),
        jobs.record_command(options),
    )
    return Export(json_text(spec), (*notes, *jobs.job_notes(lock)), commands)


def _machine(lock: Lock, options: ExportOptions) -> dict[str, object]:
    machine = jobs.named_machine(lock, options, "vertex")
    if not lock.target.gpu:
        return {"machineType": machine or _CPU_MACHINE}
    gpu = find_gpu(lock.target.gpu)
    if not (gpu.vertex_accelerator and gpu.vertex_machine):
        offered = listed((each.name for each in known_gpus() if each.vertex_accelerator), "or")
        raise BadInput(
            f"Vertex AI offers no {gpu.name}, which this lock is for",
            f"lock with --gpu {offered}, or export another format",
        )
    machine = machine or gpu.vertex_machine
    # A machine such as a3-ultragpu-8g must be asked for with all of its GPUs.
    built_in = re.search(r"-(\d+)g\Z", machine)
    return {
        "machineType": machine,
        "acceleratorType": gpu.vertex_accelerator,
        "acceleratorCount": int(built_in[1]) if built_in else 1,
    }
