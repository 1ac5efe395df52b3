kmd_component(base Threads::Threads)
