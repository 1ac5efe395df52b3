#include "kmd/shader/steps/observer.h"

static struct step *come_back(struct wave *wave, struct step *step)
{
    (void)wave;
    return step;
}

bool run_alone(struct wave *wave, const struct step *step)
{
    struct step pair[2];
    pair[0] = *step;
    pair[1].run = come_back;
    return pair[0].run(wave, pair) != NULL;
}
