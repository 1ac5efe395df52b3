/*
 * MIOpen keeps what it measures in the user's databases, under the real card's name, and chooses
 * kernels by that ever after. One line says so if the timings are not the model's.
 */
#pragma once

/* For after a file has been opened for writing, so that the path is readable. Keeps errno. */
void notice_miopen_database(const char *path);
