"""/sys/class/kfd/kfd/proc, and the process lists of the management tools."""

import json
import os
import signal
import sys

import pytest

from harness import HOST, ROCM7
from saxpy import VRAM_BYTES, running_saxpy, saxpy_program

PROCESSES = "/sys/class/kfd/kfd/proc"
RUNTIME_BYTES = 256 << 20  # a bound on what the runtime allocates for itself


@pytest.fixture
def machine(tmp_path):
    """A machine that no other test runs on."""
    path = tmp_path / "machine.json"
    path.write_text(json.dumps({"version": 1, "extends": "mi300x", "gpus": 2,
                                "vram": (64 << 30) + (os.getpid() % 30000 << 20)}))
    return path


@pytest.fixture
def saxpy(machine):
    with running_saxpy(ROCM7.command(saxpy_program(), profile=machine)) as running:
        yield running


def listed(profile):
    return list(map(int, HOST.run("ls", PROCESSES, profile=profile).stdout.split()))


def test_the_caller_is_listed_once_it_has_opened_the_device(machine):
    HOST.run(sys.executable, "-c", f"""if True:
        import os
        assert os.listdir("{PROCESSES}") == []
        os.open("/dev/kfd", os.O_RDWR)
        assert os.listdir("{PROCESSES}") == [str(os.getpid())]
        assert open(f"{PROCESSES}/{{os.getpid()}}/pasid").read() == "0\\n"
        if os.fork() == 0:
            os._exit(str(os.getpid()) in os.listdir("{PROCESSES}"))
        assert os.wait()[1] == 0
    """, profile=machine)


def test_a_process_is_listed_on_its_own_machine_until_it_is_killed(machine, saxpy):
    assert listed(machine) == [saxpy.pid]
    assert saxpy.pid not in listed("mi300x")
    os.kill(saxpy.pid, signal.SIGKILL)
    saxpy.process.wait()
    assert listed(machine) == []


def test_amd_smi_shows_a_process_with_its_vram(machine, saxpy):
    first, _ = json.loads(ROCM7.run("amd-smi", "process", "--json", profile=machine).stdout)
    [process] = [entry["process_info"] for entry in first["process_list"]]
    assert process["pid"] == saxpy.pid
    # One comes from KFD's files, and the other from the fdinfo of the render node.
    for vram in (process["mem_usage"], process["memory_usage"]["vram_mem"]):
        assert vram["unit"] == "B" and 0 <= vram["value"] - VRAM_BYTES < RUNTIME_BYTES


def test_rocm_smi_shows_a_process(machine, saxpy):
    shown = json.loads(ROCM7.run("rocm-smi", "--showpids", "--json", profile=machine).stdout)
    _name, _gpus, vram = shown["system"][f"PID{saxpy.pid}"].split(", ")[:3]
    assert 0 <= int(vram) - VRAM_BYTES < RUNTIME_BYTES


def test_amdsmi_shows_the_caller_its_own_vram(machine):
    ROCM7.run("python3", "-c", f"""if True:
        import amdsmi, ctypes, os
        hip, memory = ctypes.CDLL("libamdhip64.so"), ctypes.c_void_p()
        amdsmi.amdsmi_init()
        def own_vram():
            return amdsmi.amdsmi_get_gpu_compute_process_info_by_pid(os.getpid())["vram_usage"]
        assert hip.hipMalloc(ctypes.byref(memory), ctypes.c_size_t(1 << 30)) == 0
        assert hip.hipMemset(memory, 0, ctypes.c_size_t(4)) == 0
        assert 0 <= own_vram() - (1 << 30) < {RUNTIME_BYTES}
    """, profile=machine)


def test_another_users_process_is_not_believed(machine):
    if os.geteuid() != 0:
        pytest.skip("only root can act as a second user")
    HOST.run(sys.executable, "-c", f"""if True:
        import ctypes, fcntl, os
        os.stat("/dev/kfd")  # reads the profile, which the other user may not
        for user, is_listed in ((0, True), (65534, False)):
            ready, done = os.pipe(), os.pipe()
            if (child := os.fork()) == 0:
                os.setuid(user)
                ctypes.CDLL(None).prctl(4, 1)  # PR_SET_DUMPABLE, as after an exec
                fcntl.ioctl(os.open("/dev/kfd", os.O_RDWR), 0x80084B01, bytes(8))  # GET_VERSION
                os.close(done[1])
                os.write(ready[1], b"1")
                os._exit(len(os.read(done[0], 1)))
            os.close(ready[1])
            assert os.read(ready[0], 1)
            assert os.listdir("{PROCESSES}") == [str(child)] * is_listed
            os.close(done[1])
            os.wait()
    """, profile=machine)
