#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((struct span){(const char *)data, size});
    return 0;
}

size_t annotations_of(struct span input, struct pair pairs[ANNOTATIONS_MAX])
{
    size_t count = 0;

    for (struct span line; count < ANNOTATIONS_MAX && span_take_piece(&input, '\n', &line);) {
        struct span key = {0};
        bool is_new = span_take_piece(&line, '=', &key) && key.length > 0;

        for (size_t i = 0; i < count; i++)
            is_new &= !span_equal(pairs[i].key, key);
        if (is_new)
            pairs[count++] = (struct pair){key, line};
    }
    return count;
}

void reverse_pairs(struct pair *pairs, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        struct pair first = pairs[i];

        pairs[i] = pairs[count - 1 - i];
        pairs[count - 1 - i] = first;
    }
}
