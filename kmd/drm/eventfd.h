/* An eventfd of the program, held as the driver holds one: closing the original does not end it. */
#pragma once

/* Returns a descriptor of the library's own, or a negative errno. */
int eventfd_hold(int fd);

/* Both take a descriptor that eventfd_hold gave. */
void eventfd_signal(int held);
void eventfd_release(int held);
