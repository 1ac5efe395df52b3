"""MIOpenDriver: convolutions, each verified against the CPU."""

from job import Job
from outcome import FAILED, PASSED, STOPPED, Outcome, Outcomes
from supervisor import Stopped, Supervised


def verify_convolution(job: Job, kind: str, direction: str) -> Outcome:
    shape = "-n 2 -c 8 -H 14 -W 14 -k 16 -y 3 -x 3 -p 1 -q 1".split()
    # Debian's MIOpen lacks the assembly kernels.
    command = job.command("MIOPEN_DRIVER_USE_GPU_REFERENCE=0", "MIOPEN_DEBUG_GCN_ASM_KERNELS=0",
                          "MIOpenDriver", kind, *shape, "-F", direction, "-i", "1", "-V", "1")
    with Supervised(command, job.caps) as program:
        try:
            output = "\n".join(program.lines())
            verified = program.process.returncode == 0 and "Verifies OK on CPU reference" in output
            outcome = Outcome(PASSED if verified else FAILED, output)
        except Stopped as cap:
            outcome = Outcome(STOPPED, str(cap))
    print(*command, "\n", outcome.output, file=job.log)
    return outcome


def run(job: Job) -> Outcomes:
    kinds = ["conv"] if job.quick else ["conv", "convfp16", "convbfp16"]
    directions = {"forward": "1", "backward-data": "2", "backward-weights": "4"}
    return {f"{kind}.{name}": verify_convolution(job, kind, flag)
            for kind in kinds for name, flag in directions.items() if job.wants(f"{kind}.{name}")}
