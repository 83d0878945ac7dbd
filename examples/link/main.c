#include "filter.h"

int main(void)
{
    struct filter filter;
    filter_init(&filter);
    for (int reading = 2; reading < 102; reading++)
        filter_update(&filter, scale(reading));
    filter_log("level %d\n", filter.level);
    return 0;
}
