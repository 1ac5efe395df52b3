"""Real crash handlers still report the program's crashes once it has a queue."""

import signal
import sys

import pytest

from harness import CLIENTS, HOST, built, compile_c, program


@pytest.mark.parametrize("when", ["before", "after"])
def test_pythons_faulthandler(when):
    program("hsa/run_kernel")  # built only where the runtime is installed
    result = HOST.run("prlimit", "--core=0", sys.executable, CLIENTS / "python/crash_with_queue.py", when,
                      profile="mi210", status=-signal.SIGSEGV)
    assert result.stderr.count("Fatal Python error: Segmentation fault") == 1
    assert "string_at" in result.stderr


def test_asan(tmp_path):
    program("hsa/run_kernel")
    crasher = compile_c("""
        #include <hsa/hsa.h>
        static hsa_status_t make_queue(hsa_agent_t agent, void *queue) {
            hsa_queue_create(agent, 64, HSA_QUEUE_TYPE_MULTI, 0, 0, 0, 0, queue);
            return HSA_STATUS_SUCCESS;
        }
        int main(void) {
            hsa_queue_t *queue = 0;
            hsa_init();
            hsa_iterate_agents(make_queue, &queue);
            return queue ? *(volatile int *)8 : 2;
        }""", tmp_path / "crasher", "-fsanitize=address", "-lhsa-runtime64")
    result = HOST.run(built("bin/kmd"), "run", "--profile", "mi210", crasher, preload=False, status=1)
    assert "AddressSanitizer: SEGV on unknown address 0x000000000008" in result.stderr
