#include "wire/json_path.h"

#include <yajl/yajl_parse.h>

#include "base/alloc.h"

static bool is_key_byte(char c)
{
    return !strchr(".[]{}\\*", c);
}

/* Takes a key up to the next dot or bracket. `\.` is a dot within it. */
static bool take_key(struct span *rest, struct buffer *step)
{
    buffer_add(step, span_take_while(rest, is_key_byte));
    while (span_take_prefix(rest, "\\.")) {
        buffer_add_byte(step, '.');
        buffer_add(step, span_take_while(rest, is_key_byte));
    }
    return step->length > 0;
}

/* Takes what follows an opening bracket: 0] or 'key'] or "key"]. */
static bool take_subscript(struct span *rest, struct buffer *step)
{
    if (span_starts_with(*rest, "'") || span_starts_with(*rest, "\"")) {
        struct span key;
        char quote = *span_take(rest, 1).data;

        span_take_piece(rest, quote, &key);
        while (key.length > 0) {
            span_take_prefix(&key, "\\");
            buffer_add(step, span_take(&key, 1));
        }
    } else {
        buffer_add(step, span_take_while(rest, is_digit));
    }
    return step->length > 0 && span_take_prefix(rest, "]");
}

bool json_path_parse(struct span text, struct array *path, struct arena *arena, struct error *err)
{
    struct span rest = span_trim(text);

    if (span_starts_with(rest, "{") && rest.data[rest.length - 1] == '}')
        rest = span_trim((struct span){rest.data + 1, rest.length - 2});
    span_take_prefix(&rest, "$");
    do {
        SCOPED(buffer_free) struct buffer step = {0};
        bool may_be_key = span_take_prefix(&rest, ".") || path->count == 0;
        bool taken = span_take_prefix(&rest, "[") ? take_subscript(&rest, &step)
                                                  : may_be_key && take_key(&rest, &step);

        if (!taken)
            return error_set(err, ERROR_INVALID,
                             "use the path of one value, such as .requests.cpu or .risks[0]");
        ARRAY_ADD(struct span, path, arena) = arena_copy(arena, buffer_span(&step));
    } while (rest.length > 0);
    return true;
}

/* Of the `depth` objects and arrays that are open, the outer `entered` lie on the path. The last
 * three members are about the innermost of those. */
struct search {
    struct array path;
    struct buffer *value;
    enum json_found found;
    size_t depth, entered;
    bool in_array, key_matches;
    int64_t next_index;
};

static struct span wanted_step(const struct search *search)
{
    return ARRAY_AT(struct span, search->path, search->entered - 1);
}

/* Whether the value that begins now lies on the path. */
static bool is_on_path(struct search *search)
{
    int64_t index;

    if (search->depth != search->entered)
        return false;
    if (search->in_array)
        return span_to_integer(wanted_step(search), &index) && index == search->next_index++;
    return search->depth == 0 || search->key_matches;
}

/* Like the other callbacks, returns false to end the search. */
static int on_scalar(struct search *search, enum json_found found, struct span text)
{
    if (!is_on_path(search))
        return true;
    if (search->depth == search->path.count) {
        search->found = found;
        buffer_add(search->value, text);
    } else if (found == JSON_NULL) {
        search->found = JSON_NULL;
    }
    return false;
}

static int on_null(void *search)
{
    return on_scalar(search, JSON_NULL, SPAN(""));
}

static int on_boolean(void *search, int value)
{
    return on_scalar(search, JSON_SCALAR, span_of(value ? "true" : "false"));
}

static int on_number(void *search, const char *text, size_t length)
{
    return on_scalar(search, JSON_SCALAR, (struct span){text, length});
}

static int on_string(void *search, const unsigned char *text, size_t length)
{
    return on_number(search, (const char *)text, length);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct search *search = context;

    if (search->depth == search->entered)
        search->key_matches =
            span_equal(wanted_step(search), (struct span){(const char *)text, length});
    return true;
}

static int on_open(struct search *search, bool is_array)
{
    if (is_on_path(search)) {
        if (search->depth == search->path.count) {
            search->found = JSON_CONTAINER;
            return false;
        }
        search->entered++;
        search->in_array = is_array;
        search->next_index = 0;
    }
    search->depth++;
    return true;
}

static int on_object(void *search)
{
    return on_open(search, false);
}

static int on_array(void *search)
{
    return on_open(search, true);
}

/* Once a container on the path has closed, the value cannot come any more. */
static int on_close(void *context)
{
    struct search *search = context;

    return search->depth-- > search->entered;
}

enum json_found json_path_find(struct span document, struct array path, struct buffer *value)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    struct search search = {path, value, .found = JSON_MISSING};
    yajl_handle parser = must(yajl_alloc(&callbacks, NULL, &search));

    yajl_parse(parser, (const unsigned char *)document.data, document.length);
    yajl_free(parser);
    return search.found;
}
