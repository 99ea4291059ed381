#include "fuzz.h"
#include "stream.h"

void fuzz(struct span input)
{
    fuzz_stream(WIRE_JSON, input);
}
