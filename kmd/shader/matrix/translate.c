#include "kmd/shader/ops/families.h"

bool translate_matrix(struct translator *t)
{
    (void)t;
    return false;
}
