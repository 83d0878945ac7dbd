#ifndef FILTER_H
#define FILTER_H

struct filter {
    int level;
};

void filter_init(struct filter *filter);
int filter_update(struct filter *filter, int sample);
void filter_log(const char *format, ...);
int scale(int x);

#endif
