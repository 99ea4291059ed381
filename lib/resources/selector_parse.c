/* kubectl's selector syntax:
 *
 *     selector    = [ requirement { "," requirement } ]
 *     requirement = [ "!" ] key | key sign value | key ( "in" | "notin" ) "(" values ")"
 *     sign        = "=" | "==" | "!=" | ">" | "<" | ">=" | "<="
 *     values      = value { "," value }          (a value may be empty) */
#include "resources/selector_parse.h"

#include <stdio.h>
#include <string.h>

#include "base/quote.h"

enum { NAME_LIMIT = 63, PREFIX_LIMIT = 253 };

struct parser {
    struct span rest;
    struct arena *arena;
    struct holdfast_selector *selector;
    struct array requirements; /* of struct typed_requirement */
};

/* A sign comes before any that is its prefix, so that ">=" is not read as ">". */
static const struct {
    const char *sign;
    enum holdfast_operator op;
} signs[] = {
    {"==", HOLDFAST_IN},  {"=", HOLDFAST_IN}, {"!=", HOLDFAST_NOT_IN}, {">=", HOLDFAST_GTE},
    {"<=", HOLDFAST_LTE}, {">", HOLDFAST_GT}, {"<", HOLDFAST_LT},
};

static bool is_alphanumeric(char c)
{
    return is_letter(c) || is_digit(c);
}

static bool is_name_byte(char c)
{
    return is_alphanumeric(c) || c == '-' || c == '_' || c == '.';
}

static bool is_host_byte(char c)
{
    return (c >= 'a' && c <= 'z') || is_digit(c) || c == '-';
}

static bool is_word_byte(char c)
{
    return !is_space(c) && (c == '\0' || !strchr("=!<>(),", c));
}

/* Whether `text` is not empty, all its bytes pass `test`, and both its ends are alphanumeric. */
static bool is_made_of(struct span text, bool (*test)(char))
{
    struct span rest = text;

    span_take_while(&rest, test);
    return text.length > 0 && rest.length == 0 && is_alphanumeric(text.data[0]) &&
           is_alphanumeric(text.data[text.length - 1]);
}

static bool is_name(struct span text)
{
    return text.length <= NAME_LIMIT && is_made_of(text, is_name_byte);
}

bool is_label_value(struct span value)
{
    return value.length == 0 || is_name(value);
}

bool is_label_key(struct span key)
{
    struct span prefix, part;

    if (!span_take_piece(&key, '/', &prefix))
        return false;
    if (!key.data)
        return is_name(prefix);
    if (prefix.length > PREFIX_LIMIT)
        return false;
    while (span_take_piece(&prefix, '.', &part)) {
        if (!is_made_of(part, is_host_byte))
            return false;
    }
    return is_name(key);
}

static bool take_sign(struct parser *parser, const char *sign)
{
    parser->rest = span_trim(parser->rest);
    return span_take_prefix(&parser->rest, sign);
}

static struct span take_word(struct parser *parser)
{
    parser->rest = span_trim(parser->rest);
    return arena_copy(parser->arena, span_take_while(&parser->rest, is_word_byte));
}

static bool expected(const struct parser *parser, const char *what, struct error *err)
{
    if (parser->rest.length == 0)
        return error_set(err, ERROR_INVALID, "expected %s at the end", what);
    return error_set(err, ERROR_INVALID, "expected %s at %s", what,
                     QUOTED(text_clip(parser->rest, NAME_LIMIT)));
}

static MUST_USE bool take_value(struct parser *parser, struct array *values, struct error *err)
{
    struct span value = take_word(parser);

    if (!is_label_value(value))
        return error_set(err, ERROR_INVALID,
                         "%s is not a label value (up to 63 letters, digits, '-', '_' or '.')",
                         QUOTED(value));
    *(const char **)array_push(values, parser->arena, sizeof value.data) = value.data;
    return true;
}

static MUST_USE bool take_set(struct parser *parser, struct array *values, struct error *err)
{
    if (!take_sign(parser, "("))
        return expected(parser, "'('", err);
    do {
        if (!take_value(parser, values, err))
            return false;
    } while (take_sign(parser, ","));
    return take_sign(parser, ")") || expected(parser, "',' or ')'", err);
}

/* Takes the operator and values after a key. A key on its own means that the label must exist. */
static MUST_USE bool take_test(struct parser *parser, enum holdfast_operator *op,
                               struct array *values, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (take_sign(parser, signs[i].sign)) {
            *op = signs[i].op;
            return take_value(parser, values, err);
        }
    }

    struct span before = parser->rest, word = take_word(parser);

    if (word.length == 0) {
        *op = HOLDFAST_EXISTS;
        return true;
    }
    if (span_is(word, "in") || span_is(word, "notin")) {
        *op = span_is(word, "in") ? HOLDFAST_IN : HOLDFAST_NOT_IN;
        return take_set(parser, values, err);
    }
    parser->rest = before;
    return expected(parser, "'=', '!=', 'in', 'notin', '<', '>' or ','", err);
}

static MUST_USE bool take_requirement(struct parser *parser, struct error *err)
{
    bool negated = take_sign(parser, "!");
    struct span key = take_word(parser);
    enum holdfast_operator op = HOLDFAST_DOES_NOT_EXIST;
    struct array values = {0};

    if (key.length == 0)
        return expected(parser, "a label key", err);
    if (!is_label_key(key))
        return error_set(err, ERROR_INVALID, "%s is not a label key", QUOTED(key));
    if (!negated && !take_test(parser, &op, &values, err))
        return false;
    if (!holdfast_selector_require(parser->selector, key.data, op, values.items, values.count))
        return error_set(err, ERROR_INVALID, "%s can only be compared with an integer",
                         QUOTED(key));
    ARRAY_ADD(struct typed_requirement, &parser->requirements, parser->arena) =
        (struct typed_requirement){key.data, op, values};
    return true;
}

static MUST_USE bool take_selector(struct parser *parser, struct error *err)
{
    if (span_trim(parser->rest).length == 0)
        return true;
    do {
        if (!take_requirement(parser, err))
            return false;
    } while (take_sign(parser, ","));
    return parser->rest.length == 0 || expected(parser, "','", err);
}

struct holdfast_selector *holdfast_selector_parse(const char *text, size_t length, char *why,
                                                  size_t why_size)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct parser parser = {{text, length}, &arena, .selector = holdfast_selector_new()};
    struct error err;

    if (!take_selector(&parser, &err)) {
        snprintf(why, why_size, "%s", err.text);
        holdfast_selector_free(parser.selector);
        parser.selector = NULL;
    }
    return parser.selector;
}

bool selector_split(struct span text, struct array *requirements, struct arena *arena,
                    struct error *err)
{
    struct parser parser = {text, arena, .selector = holdfast_selector_new()};
    bool is_parsed = take_selector(&parser, err);

    holdfast_selector_free(parser.selector);
    if (is_parsed)
        *requirements = parser.requirements;
    return is_parsed;
}
