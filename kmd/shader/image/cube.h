/* How the six faces of a cube meet. */
#pragma once

#include <stdbool.h>

#define CUBE_FACES 6

/* s and t go from -1 to 1 across the face. */
struct cube_point {
    unsigned face;
    double s, t;
};

/* From an address, whose coordinates go from 1 to 2 and whose third has the face in its low bits.
 */
struct cube_point cube_point_at(const double position[3]);
/* The first layer of the cube that such an address names, in an array of so many faces. */
unsigned cube_layer_at(const double position[3], unsigned faces);

static inline bool are_opposite_faces(unsigned a, unsigned b)
{
    return (a ^ b) == 1;
}

/* The face beyond the edge that s (axis 0) or t (axis 1) has passed. */
unsigned face_beyond(struct cube_point point, unsigned axis);

/* The point in the plane of an adjacent face, once the two are folded flat about their edge. */
struct cube_point unfold_onto(struct cube_point point, unsigned face);
