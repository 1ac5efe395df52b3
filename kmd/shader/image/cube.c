#include "kmd/shader/image/cube.h"

#include <stdint.h>

#include "kmd/shader/image/fractions.h"

enum {
    FACE_CODES = 8 /* for each cube of an array */
};

/* A direction in space, named by the face that lies that way. */
enum direction {
    PLUS_X,
    MINUS_X,
    PLUS_Y,
    MINUS_Y,
    PLUS_Z,
    MINUS_Z
};

/* The directions in which s and t grow on each face. */
static const enum direction face_axes[CUBE_FACES][2] = {
    [PLUS_X] = {MINUS_Z, MINUS_Y}, [MINUS_X] = {PLUS_Z, MINUS_Y}, [PLUS_Y] = {PLUS_X, PLUS_Z},
    [MINUS_Y] = {PLUS_X, MINUS_Z}, [PLUS_Z] = {PLUS_X, MINUS_Y},  [MINUS_Z] = {MINUS_X, MINUS_Y},
};

static int32_t face_code(const double position[3])
{
    return (int32_t)clamp_real(to_finite(position[2]), INT32_MIN, INT32_MAX);
}

struct cube_point cube_point_at(const double position[3])
{
    unsigned face = (uint32_t)face_code(position) % FACE_CODES;
    return (struct cube_point){face < CUBE_FACES ? face : CUBE_FACES - 1,
                               2 * to_finite(position[0]) - 3, 2 * to_finite(position[1]) - 3};
}

unsigned cube_layer_at(const double position[3], unsigned faces)
{
    int32_t cube = face_code(position) / FACE_CODES, last = (int32_t)(faces / CUBE_FACES) - 1;
    return (unsigned)(cube < 0 ? 0 : cube > last ? last : cube) * CUBE_FACES;
}

unsigned face_beyond(struct cube_point point, unsigned axis)
{
    return face_axes[point.face][axis] ^ ((axis ? point.t : point.s) < 0);
}

struct cube_point unfold_onto(struct cube_point point, unsigned face)
{
    double along[CUBE_FACES] = {0}; /* how far the point lies in each direction */
    for (unsigned axis = 0; axis < 2; axis++) {
        unsigned direction = face_axes[point.face][axis];
        along[direction] = axis ? point.t : point.s;
        along[direction ^ 1] = -along[direction];
    }
    along[point.face] = 2 - along[face];
    along[point.face ^ 1] = -along[point.face];
    return (struct cube_point){face, along[face_axes[face][0]], along[face_axes[face][1]]};
}
