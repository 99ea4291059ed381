/* Label requirements, for both label selectors and node affinity.
 *
 * For each key, a selector allows a set of values or everything but a set, optionally within
 * integer bounds, and says whether the label may be absent. The intersection of two selectors can
 * always be written in the same form. */
#ifndef HOLDFAST_SELECTOR_H
#define HOLDFAST_SELECTOR_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct holdfast_selector;

struct holdfast_label {
    const char *key, *value;
};

/* Only NOT_IN and DOES_NOT_EXIST match a missing label. The comparisons match integers only. */
enum holdfast_operator {
    HOLDFAST_IN,             /* one or more values */
    HOLDFAST_NOT_IN,         /* one or more values */
    HOLDFAST_EXISTS,         /* no value */
    HOLDFAST_DOES_NOT_EXIST, /* no value */
    HOLDFAST_GT,             /* this and those below: one integer, not negative */
    HOLDFAST_LT,
    HOLDFAST_GTE,
    HOLDFAST_LTE,
};

/* A selector that matches everything. */
struct holdfast_selector *holdfast_selector_new(void);
void holdfast_selector_free(struct holdfast_selector *selector); /* accepts NULL */

/* Reads kubectl's syntax, with `>=` and `<=` as well: "tier in (a,b),!canary,cpus<=32".
 * On malformed text returns NULL, and writes the reason to `why` as snprintf would. */
struct holdfast_selector *holdfast_selector_parse(const char *text, size_t length, char *why,
                                                  size_t why_size);

/* Narrows the selector by one requirement, copying the strings. Returns false, and changes nothing,
 * if the values do not suit the operator. */
bool holdfast_selector_require(struct holdfast_selector *selector, const char *key,
                               enum holdfast_operator op, const char *const *values, size_t count)
    __attribute__((warn_unused_result));

/* A new selector that matches what both match. */
struct holdfast_selector *holdfast_selector_intersect(const struct holdfast_selector *a,
                                                      const struct holdfast_selector *b);

/* Whether the selector can never match, whatever the labels. This is the opposite of a selector
 * with no requirements, which matches everything. */
bool holdfast_selector_is_empty(const struct holdfast_selector *selector);

/* The keys of `labels` are distinct, and in any order. */
bool holdfast_selector_matches(const struct holdfast_selector *selector,
                               const struct holdfast_label *labels, size_t count);

#ifdef __cplusplus
}
#endif

#endif
