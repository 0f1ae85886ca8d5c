/* A libFuzzer target: any bytes must parse and play, or be refused with a line and a cause. */
#include "play.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Small limits keep each input quick, and put the limits themselves within reach. */
    play_options options = play_defaults(false);
    options.most_live_tasks = 50;
    options.most_steps = 1000;

    scenario script;
    recording result = {0};
    problem error = {0};
    bool played = scenario_parse(&script, (span){(const char *)data, size}, &error) &&
                  play(&script, &options, &result, &error);
    if (played ? result.woke_early || result.refused : error.line < 1 || !error.cause[0])
        abort();
    free(result.trace.bytes);
    scenario_free(&script);
    return 0;
}
