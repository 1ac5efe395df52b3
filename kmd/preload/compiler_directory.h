#pragma once

/* Sets TMPDIR if HIP or OpenCL is loaded and could not write its temporary files. */
void provide_compiler_directory(void);
