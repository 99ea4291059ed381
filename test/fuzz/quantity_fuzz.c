#include <holdfast/quantity.h>

#include <string.h>

#include "fuzz.h"

void fuzz(struct span input)
{
    holdfast_quantity quantity;

    if (!holdfast_quantity_parse(input.data, input.length, &quantity))
        return;
    assert(quantity == holdfast_quantity_clamp(quantity));
    for (int bytes = 0; bytes < 2; bytes++) {
        char text[HOLDFAST_QUANTITY_SIZE];
        holdfast_quantity again;

        holdfast_quantity_format(quantity, bytes, text);

        bool read = holdfast_quantity_parse(text, strlen(text), &again);

        assert(read && again == quantity);
    }
}
