#include "wire/json_digest.h"

#include <yajl/yajl_parse.h>

#include "base/alloc.h"
#include "base/hash.h"

enum { IN_DOCUMENT = 1, IN_OBJECT };

struct digest {
    const char *key;
    size_t depth;
    bool is_under_key;
    uint64_t member; /* a hash of the current member's tokens */
    uint64_t sum;    /* of the earlier members' hashes */
};

static int on_number(void *context, const char *text, size_t length)
{
    struct digest *digest = context;
    uint64_t chain[] = {digest->member, hash_bytes((struct span){text, length})};

    if (digest->is_under_key && digest->depth >= IN_OBJECT)
        digest->member = hash_bytes((struct span){(const char *)chain, sizeof chain});
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_number(context, (const char *)text, length);
}

static int on_boolean(void *context, int value)
{
    struct span text = value ? SPAN("true") : SPAN("false");

    return on_number(context, text.data, text.length);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct digest *digest = context;

    if (digest->depth == IN_DOCUMENT)
        digest->is_under_key = span_is((struct span){(const char *)text, length}, digest->key);
    if (digest->depth == IN_OBJECT) {
        digest->sum += digest->member;
        digest->member = 0;
    }
    return on_string(context, text, length);
}

static int on_open(void *context)
{
    on_number(context, "[", 1);
    ((struct digest *)context)->depth++;
    return true;
}

static int on_close(void *context)
{
    ((struct digest *)context)->depth--;
    return on_number(context, "]", 1);
}

uint64_t json_digest(struct span document, const char *key)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };
    struct digest digest = {.key = key};
    yajl_handle parser = must(yajl_alloc(&callbacks, NULL, &digest));
    bool whole = yajl_parse(parser, (const unsigned char *)document.data, document.length) ==
                     yajl_status_ok &&
                 yajl_complete_parse(parser) == yajl_status_ok;

    yajl_free(parser);
    return whole ? digest.sum + digest.member : 0;
}
