#include "objects/patch.h"

#include <inttypes.h>

#include "wire/writer.h"

#define ANNOTATIONS "/metadata/annotations"

static void begin_operation(struct writer *writer, const char *op, const char *path)
{
    write_object(writer, NULL);
    write_text(writer, "op", op);
    write_text(writer, "path", path);
}

/* A NULL value tests that the member is absent: the API server, unlike RFC 6902, treats a missing
 * member as equal to null. */
static void test(struct writer *writer, const char *path, const char *value)
{
    begin_operation(writer, "test", path);
    write_text(writer, "value", value);
    write_object_end(writer);
}

/* The JSON pointer to an annotation. */
static const char *path_of(struct buffer *path, const char *key)
{
    buffer_add_text(path, ANNOTATIONS "/");
    for (; *key; key++) {
        if (*key == '/')
            buffer_add_text(path, "~1");
        else
            buffer_add_byte(path, *key);
    }
    return buffer_text(path);
}

static void test_key(struct writer *writer, const char *key, const char *value)
{
    SCOPED(buffer_free) struct buffer path = {0};

    test(writer, path_of(&path, key), value);
}

/* A NULL value removes the key. */
static void set_key(struct writer *writer, const char *key, const char *value)
{
    SCOPED(buffer_free) struct buffer path = {0};

    begin_operation(writer, value ? "add" : "remove", path_of(&path, key));
    if (value)
        write_text(writer, "value", value);
    write_object_end(writer);
}

/* Whether the patch must test the resourceVersion. That test fails after every status update, so we
 * prefer to test single annotations. But that is not enough when the verdict depends on text that
 * we did not store, or on text that a user wrote: `test` compares encoded bytes, and the server may
 * encode such text differently than we do. */
static bool needs_resource_version(const struct pod_facts *pod, const struct verdict *verdict)
{
    const struct pod_annotations *annotations = &pod->annotations;

    return annotations->odd_marker ||
           (annotations->listed & annotations->present & ~annotations->standard) != 0 ||
           (verdict->action == ACTION_RELEASE && reason_is_in_pod(verdict->reason));
}

static void test_assumptions(struct writer *writer, const struct pod_facts *pod,
                             const struct verdict *verdict)
{
    const struct pod_annotations *annotations = &pod->annotations;

    test(writer, "/metadata/uid", uid_format(&pod->uid).text);
    if (needs_resource_version(pod, verdict)) {
        SCOPED(buffer_free) struct buffer resource_version = {0};

        buffer_printf(&resource_version, "%" PRIu64, pod->resource_version);
        test(writer, "/metadata/resourceVersion", buffer_text(&resource_version));
    } else if (!annotations->annotated) {
        test(writer, ANNOTATIONS, NULL);
    } else {
        test_key(writer, MARKER_KEY,
                 annotations->has_marker ? marker_format(annotations->listed).text : NULL);
        for (int i = 0; i < AUTOSCALER_COUNT; i++) {
            if ((annotations->listed | verdict->keys) & KEY_OF(i))
                test_key(writer, autoscalers[i].key,
                         annotations->present & KEY_OF(i) ? autoscalers[i].value : NULL);
        }
    }
}

void patch_write(struct buffer *out, const struct pod_facts *pod, const struct verdict *verdict)
{
    struct writer writer = {.out = out};
    key_set changed = held_keys(&pod->annotations) ^ verdict->keys;

    write_array(&writer, NULL);
    test_assumptions(&writer, pod, verdict);
    if (!pod->annotations.annotated) {
        begin_operation(&writer, "add", ANNOTATIONS);
        write_object(&writer, "value");
        write_object_end(&writer);
        write_object_end(&writer);
    }
    for (int i = 0; i < AUTOSCALER_COUNT; i++) {
        if (changed & KEY_OF(i))
            set_key(&writer, autoscalers[i].key,
                    verdict->keys & KEY_OF(i) ? autoscalers[i].value : NULL);
    }
    set_key(&writer, MARKER_KEY, verdict->keys != 0 ? marker_format(verdict->keys).text : NULL);
    write_array_end(&writer);
}
