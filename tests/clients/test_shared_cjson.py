"""A host that uses the system's cJSON, as the library does, finds it as it expects."""

from harness import HOST, LIBRARY
from test_neighbours import compile_c, system_library


def test_its_hooks_stay_in_place(tmp_path):
    program = compile_c("""
        #include <cjson/cJSON.h>
        #include <fcntl.h>
        #include <stdlib.h>
        static int live;
        static void *allocate(size_t size) { return live++, malloc(size); }
        static void release(void *memory) { live--, free(memory); }
        int main(void) {
            cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
            return open("/dev/kfd", O_RDWR) < 0 || live != 0 || !cJSON_CreateNull() || live != 1;
        }""", tmp_path / "host", "-lcjson")
    HOST.run(program)


def test_loaded_later_it_allocates_with_the_hosts_malloc(tmp_path):
    program = compile_c("""
        #include <dlfcn.h>
        #include <fcntl.h>
        #include <malloc.h>
        int main(void) {
            if (open("/dev/kfd", O_RDWR) < 0)
                return 2;
            void *(*allocate)(size_t) = dlsym(dlopen("libcjson.so.1", RTLD_NOW), "cJSON_malloc");
            void *memory = allocate(100);
            return malloc_usable_size(memory) != 112; /* jemalloc's size class */
        }""", tmp_path / "host", "-ldl")
    HOST.run(program, env={"LD_PRELOAD": f"{system_library('libjemalloc.so.2')}:{LIBRARY}"})
