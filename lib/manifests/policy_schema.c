#include "manifests/policy_schema.h"

#include <regex.h>
#include <stdlib.h>

#include "base/quote.h"
#include "resources/selector_parse.h"
#include "wire/place.h"

/* These follow manifests/chart/files/hold-policy-crd.yaml. */
enum { REASON_CHARACTERS = 1024, MOST_REQUIREMENTS = 64, MOST_VALUES = 256 };
enum { MOST_KINDS = 32, MOST_WINDOWS = 16 };

struct form {
    const char *pattern;
    size_t limit;
    const char *advice;
};

#define DNS_LABEL "[a-z0-9]([-a-z0-9]*[a-z0-9])?"

static const struct form policy_name = {"^" DNS_LABEL "([.]" DNS_LABEL ")*$", 253,
                                        "lower-case letters, digits, '-' and '.'"};
static const struct form namespace_name = {"^" DNS_LABEL "$", 63,
                                           "up to 63 lower-case letters, digits and '-'"};
static const struct form a_duration = {"^([0-9]+([.][0-9]+)?(ms|s|m|h|d))+$", 64,
                                       "a duration such as 30m, 4h or 7d"};
static const struct form a_time = {
    "^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9:]{8}([.][0-9]+)?(Z|[+-][0-9:]{5}))?$", 40,
    "a time such as 2027-11-30T18:00:00Z, or a date such as 2027-11-30"};
static const struct form a_kind = {"^[A-Za-z][A-Za-z0-9]*$", 63, "one kind, such as Job"};
static const struct form a_window = {"[^ ] +[Ff][Oo][Rr] +[0-9]", 256,
                                     "a window such as 0 2 * * mon for 2h"};
static const struct form an_operator = {"^(In|NotIn|Exists|DoesNotExist|Gt|Lt)$", 63,
                                        "In, NotIn, Exists, DoesNotExist, Gt or Lt"};
static const struct form a_bound = {"^[0-9]+$", 18, "a whole number of up to 18 digits"};

/* kubectl reads YAML 1.1, in which these words and all numbers are not strings. */
static MUST_USE bool check_string(struct span text, struct error *err)
{
    static const char *const booleans[] = {"true", "false", "yes", "no", "on", "off", "y", "n"};
    bool is_other = false;
    char *end;

    if (text.length == 0 || place_of(text)->quoted)
        return true;
    if (!is_letter(text.data[0])) {
        (void)strtod(text.data, &end);
        is_other = *end == '\0';
    }
    for (size_t i = 0; i < COUNT_OF(booleans); i++)
        is_other |= span_is_any_case(text, booleans[i]);
    return !is_other ||
           place_error(place_of(text), err, "this must be a string, so write it in quotes: %s",
                       QUOTED(text));
}

/* A field that is absent passes. */
static MUST_USE bool check_form(struct span text, const struct form *form, struct error *err)
{
    regex_t regex;

    if (!text.data)
        return true;
    if (regcomp(&regex, form->pattern, REG_EXTENDED | REG_NOSUB) != 0)
        abort();

    bool fits = text.length <= form->limit && strlen(text.data) == text.length &&
                regexec(&regex, text.data, 0, NULL, 0) == 0;

    regfree(&regex);
    if (!fits)
        return place_error(place_of(text), err, "%s is not accepted; use %s", QUOTED(text),
                           form->advice);
    return check_string(text, err);
}

static MUST_USE bool check_list(struct array texts, size_t most, const struct form *form,
                                struct error *err)
{
    if (texts.count > most)
        return place_error(place_of(ARRAY_AT(struct span, texts, most)), err,
                           "the list may have %zu items at most", most);
    ARRAY_EACH (const struct span, text, texts) {
        if (form && !check_form(*text, form, err))
            return false;
    }
    return true;
}

static MUST_USE bool check_label_key(struct span key, struct error *err)
{
    return !key.data || is_label_key(key) ||
           place_error(place_of(key), err, "%s is not a label key", QUOTED(key));
}

static MUST_USE bool check_label_value(struct span value, struct error *err)
{
    if (!is_label_value(value))
        return place_error(place_of(value), err,
                           "%s is not a label value (up to 63 letters, digits, '-', '_' or '.')",
                           QUOTED(value));
    return check_string(value, err);
}

static MUST_USE bool check_labels(struct array labels, struct error *err)
{
    ARRAY_EACH (const struct pair, label, labels) {
        if (!check_label_key(label->key, err) || !check_label_value(label->value, err))
            return false;
    }
    return true;
}

static MUST_USE bool check_expression(const struct expression *expression, struct error *err)
{
    bool compares = span_is(expression->op, "Gt") || span_is(expression->op, "Lt");

    ARRAY_EACH (const struct span, value, expression->values) {
        if (!check_label_value(*value, err))
            return false;
    }
    return check_label_key(expression->key, err) && check_form(expression->op, &an_operator, err) &&
           check_list(expression->values, MOST_VALUES, compares ? &a_bound : NULL, err);
}

static MUST_USE bool check_selector(const struct hold_policy_body *body,
                                    const struct label_selector *selector, struct error *err)
{
    if (MAX(selector->labels.count, selector->expressions.count) > MOST_REQUIREMENTS)
        return place_error(place_of(body->meta.name), err,
                           "a selector may have %d labels and as many expressions at most",
                           MOST_REQUIREMENTS);
    ARRAY_EACH (const struct selector_expression, item, selector->expressions) {
        if (!check_expression(&item->expression, err))
            return false;
    }
    return check_labels(selector->labels, err);
}

static MUST_USE bool check_reason(struct span reason, struct error *err)
{
    size_t characters = 0;

    for (size_t i = 0; i < reason.length; i++)
        characters += (reason.data[i] & 0xc0) != 0x80;
    if (characters > REASON_CHARACTERS)
        return place_error(place_of(reason), err, "it is longer than %d characters",
                           REASON_CHARACTERS);
    return check_string(reason, err);
}

static MUST_USE bool check_meta(const struct meta *meta, const struct form *name, struct error *err)
{
    ARRAY_EACH (const struct pair, annotation, meta->annotations) {
        if (!check_string(annotation->value, err))
            return false;
    }
    return check_form(meta->name, name, err) && check_labels(meta->labels, err);
}

bool schema_check_hold_policy(const struct hold_policy_body *body, struct error *err)
{
    return check_meta(&body->meta, &policy_name, err) &&
           check_selector(body, &body->namespaces, err) && check_selector(body, &body->pods, err) &&
           check_selector(body, &body->nodes, err) &&
           check_list(body->owner_kinds, MOST_KINDS, &a_kind, err) &&
           check_list(body->windows, MOST_WINDOWS, &a_window, err) &&
           check_form(body->duration, &a_duration, err) &&
           check_form(body->stuck_after, &a_duration, err) &&
           check_form(body->from, &a_time, err) && check_form(body->until, &a_time, err) &&
           check_reason(body->reason, err);
}

bool schema_check_namespace(const struct meta *meta, struct error *err)
{
    return check_meta(meta, &namespace_name, err);
}
