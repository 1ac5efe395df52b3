/* What stat says of the tree's files. They belong to root and lie on /sys, /dev or /proc. */
#pragma once

#include "kmd/preload/route.h"

#include <sys/stat.h>

/* The same in every process. */
ino_t tree_inode(const char *path);

/* For a ROUTE_TREE. status must hold that of route_host_path. */
void describe_route(const struct route *route, struct stat *status);
void describe_route_x(const struct route *route, struct statx *status);

/* If fd is a stand-in, these turn its status into that of the emulated file. They keep errno. */
void describe_if_stand_in(int fd, struct stat *status);
void describe_if_stand_in_x(int fd, struct statx *status);
