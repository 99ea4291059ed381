#include "manifests/manifest_guess.h"

#include "wire/yaml.h"

/* One of these is not enough: Chart.yaml has an apiVersion, and some values.yaml have a kind. */
enum { KEYS_NEEDED = 2 };

static const char *const manifest_keys[] = {"apiVersion", "kind", "metadata", "spec", "items"};

static bool has_manifest_keys(const struct yaml_value *value)
{
    int found = 0;

    for (size_t i = 0; i < COUNT_OF(manifest_keys); i++)
        found += yaml_find(value, manifest_keys[i]) != NULL;
    return found >= KEYS_NEEDED;
}

/* Stops the reading at the first manifest. */
static bool is_something_else(const struct yaml_value *document, void *context,
                              UNUSED struct error *err)
{
    const struct yaml_value *first = yaml_is_list(document) ? yaml_find(document, "*") : document;
    bool *found = context;

    *found = yaml_is_template(document) || (first && has_manifest_keys(first));
    return !*found;
}

/* For a file that does not parse, the words are all there is to go by. */
static bool has_manifest_words(struct span text)
{
    int found = 0;

    for (size_t i = 0; i < COUNT_OF(manifest_keys); i++)
        found += span_contains(text, manifest_keys[i]);

    /* A chart's template may be nothing but {{ include }}. In UTF-16, no word would be found. */
    return found >= KEYS_NEEDED || span_starts_with(text, "{{") || span_contains(text, "\n{{") ||
           (text.length > 0 && memchr(text.data, '\0', text.length));
}

bool looks_like_manifests(struct span text)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct error ignored;
    bool found = false;

    if (yaml_each_document(text, NULL, &arena, is_something_else, &found, &ignored))
        return false;
    return found || has_manifest_words(text);
}
